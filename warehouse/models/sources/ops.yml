sources:
  - name: ops
    schema: ops
    tables:
      - name: workspace
        description: One row about this warehouse.
        columns:
          - {name: format_version, data_type: integer, description: Version of the workspace's format.}
          - {name: sources_digest, data_type: varchar, description: Hash of the definitions of the stored tables.}

      - name: built_from
        description: The state of each source when the marts were last built.
        columns:
          - {name: source, data_type: varchar, description: A raw table or the dbt models.}
          - {name: digest, data_type: varchar, description: Hash of that state.}

      - name: built_days
        description: The state of each day of flights and of weather when the marts were last built.
        columns:
          - {name: source, data_type: varchar, description: '{{ doc("source") }}'}
          - {name: row_date, data_type: date, description: A day that it has rows about.}
          - {name: row_count, data_type: bigint, description: How many.}
          - {name: digest, data_type: varchar, description: Hash of the files that those rows come from.}

      - name: validations
        description: One row per Great Expectations check and published load.
        columns:
          - {name: checked_at_utc, data_type: timestamp, description: When the load was checked.}
          - {name: table_name, data_type: varchar, description: The table checked.}
          - {name: expectation, data_type: varchar, description: The rule.}
          - {name: success, data_type: boolean, description: Whether every row kept it.}
          - {name: rows_checked, data_type: bigint, description: Rows checked.}
          - {name: rows_failed, data_type: bigint, description: Rows that broke it.}

      - name: airport_ledger
        description: What became of the rows of the other files. Read ops.files and ops.rejected_rows instead.
        columns:
          - {name: file_id, data_type: integer, description: '{{ doc("files_file_id") }}'}
          - {name: row_date, data_type: date, description: '{{ doc("row_date") }}'}
          - {name: outcome, data_type: varchar, description: '{{ doc("outcome") }}'}
          - {name: row_count, data_type: bigint, description: '{{ doc("row_count") }}'}
          - {name: line, data_type: bigint, description: '{{ doc("rejected_rows_line") }}'}
          - {name: reason, data_type: varchar, description: '{{ doc("reason") }}'}
          - {name: content, data_type: varchar, description: '{{ doc("content") }}'}
          - {name: source, data_type: varchar, description: '{{ doc("source") }}'}

      - name: coverage
        description: One row per kind of data and day that it covers.
        columns:
          - {name: source, data_type: varchar, description: '{{ doc("source") }}'}
          - {name: data, data_type: varchar, description: What its rows are.}
          - {name: day, data_type: date, description: The day; null for rows that have none.}
          - {name: row_count, data_type: bigint, description: Rows about that day.}

      - name: dbt_models
        description: One row per model as dbt compiled it. A load runs these queries again for the days that it changed.
        columns:
          - {name: position, data_type: integer, description: Each model comes after those that it reads.}
          - {name: name, data_type: varchar, description: The model.}
          - {name: relation, data_type: varchar, description: Its table or view; null for a statement that dbt runs first.}
          - {name: is_view, data_type: boolean, description: Whether it is a view.}
          - {name: query, data_type: varchar, description: Its compiled SQL.}
          - {name: parents, data_type: "varchar[]", description: The models that it reads.}
          - {name: sources, data_type: "varchar[]", description: The raw tables that it comes from.}
          - {name: day_column, data_type: varchar, description: The column by which some days of it can be rewritten; null if it is rebuilt whole.}
          - {name: day_sources, data_type: "varchar[]", description: The raw tables whose changed days it follows.}
          - {name: day_margin, data_type: integer, description: How many days a changed row can reach in it.}
          - {name: day_reach, data_type: integer, description: How many more it can reach among later days.}

      - name: job_inputs
        description: One row per job, model that it reads and raw table behind that, from the job's dbt exposure.
        columns:
          - {name: job, data_type: varchar, description: The exposure.}
          - {name: model, data_type: varchar, description: A model that it reads.}
          - {name: source, data_type: varchar, description: A raw table that the model comes from.}
