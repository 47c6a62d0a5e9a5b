models:
  - name: doubted_values
    description: One row per value that was read as unknown, as it cannot be right. The rest of its row was loaded.
    columns:
      - {name: path, description: '{{ doc("path") }}'}
      - {name: line, description: '{{ doc("rejected_rows_line") }}'}
      - {name: field, description: '{{ doc("doubted_field") }}'}
      - {name: value, description: '{{ doc("doubted_value") }}'}
      - {name: reason, description: '{{ doc("doubted_reason") }}'}
      - {name: file_id, description: '{{ doc("files_file_id") }}'}
