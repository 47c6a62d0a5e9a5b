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

# Everything in the `knockon_working` schema is dropped before publishing.
models:
  knockon:
    staging: {+schema: knockon_working, +materialized: view}
    intermediate: {+schema: knockon_working, +materialized: view}
    marts: {+schema: marts, +materialized: table, +persist_docs: {relation: true, columns: true}}
    ops: {+schema: ops, +materialized: table, +persist_docs: {relation: true, columns: true}}

seeds:
  knockon: {+schema: knockon_working}
