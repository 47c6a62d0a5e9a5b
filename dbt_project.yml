name: knockon
profile: knockon
config-version: 2

model-paths: [warehouse/models]
macro-paths: [warehouse/macros]
seed-paths: [warehouse/seeds]
test-paths: []
analysis-paths: []
snapshot-paths: []

flags:
  send_anonymous_usage_stats: false
  hints_enabled: false  # On a slow machine dbt would note one in the home folder.

on-run-start:
  - "{{ define_changes() }}; {{ define_ledger() }}"

# Each layer reads only itself and those above it. The `knockon_working` schema is dropped before publishing.
models:
  knockon:
    staging: {+schema: knockon_working, +materialized: view}
    intermediate: {+schema: knockon_working, +materialized: view}
    marts: {+schema: marts, +materialized: table, +persist_docs: &documented {relation: true, columns: true}}
    features: {+schema: marts, +materialized: view, +persist_docs: *documented}
    ops: {+schema: ops, +materialized: table, +persist_docs: *documented}

seeds:
  knockon: {+schema: raw, +persist_docs: *documented}
