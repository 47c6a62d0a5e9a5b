# Plain dbt knows nothing of the workspace's lock or validation, so it works on a scratch copy.
knockon:
  target: scratch
  outputs:
    scratch:
      type: duckdb
      path: "{{ env_var('KNOCKON_DBT_DATABASE', 'scratch.duckdb') }}"
      threads: 2
      settings:
        fsync_mode: none
      config_options:
        storage_compatibility_version: v1.0.0
        autoinstall_known_extensions: false
        memory_limit: "{{ env_var('KNOCKON_DBT_MEMORY', '3GB') }}"
