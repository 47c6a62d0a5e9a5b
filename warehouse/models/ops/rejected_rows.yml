models:
  - name: rejected_rows
    description: One row per row set aside. One with an unknown airport loads by itself once that is known.
    columns:
      - {name: path, description: '{{ doc("path") }}'}
      - {name: line, description: '{{ doc("rejected_rows_line") }}'}
      - {name: reason, description: '{{ doc("reason") }}'}
      - {name: content, description: '{{ doc("content") }}'}
      - {name: file_id, description: '{{ doc("files_file_id") }}'}
