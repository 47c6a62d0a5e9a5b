models:
  - name: ledger
    description: What became of the rows of all files. Read ops.files and ops.rejected_rows instead.
    columns:
      - {name: file_id, description: '{{ doc("files_file_id") }}'}
      - {name: row_date, description: '{{ doc("row_date") }}'}
      - {name: outcome, description: '{{ doc("outcome") }}'}
      - {name: row_count, description: '{{ doc("row_count") }}'}
      - {name: line, description: '{{ doc("rejected_rows_line") }}'}
      - {name: reason, description: '{{ doc("reason") }}'}
      - {name: content, description: '{{ doc("content") }}'}
