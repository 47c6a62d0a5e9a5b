models:
  - name: files
    description: >
      One row per loaded file that later versions have not wholly replaced. Rows read are the sum of those loaded,
      duplicate and rejected.
    columns:
      - {name: file_id, description: '{{ doc("files_file_id") }}', data_tests: [unique, not_null]}
      - {name: path, description: '{{ doc("path") }}'}
      - {name: kind, description: '{{ doc("kind") }}'}
      - {name: sha256, description: '{{ doc("sha256") }}'}
      - {name: rows_read, description: '{{ doc("rows_read") }}'}
      - {name: rows_loaded, description: Rows that no earlier file or line held.}
      - {name: rows_duplicate, description: "Rows that an earlier one held, or that a later file at this path replaced."}
      - {name: rows_rejected, description: Rows in ops.rejected_rows.}
      - {name: disagreeing_rows, description: Rows that gave another value than one loaded before. The newer delivery won.}
      - {name: footer_lines, description: '{{ doc("footer_lines") }}'}
      - {name: is_simulated, description: Whether it holds simulated data.}
      - {name: loaded_at_utc, description: '{{ doc("loaded_at_utc") }}'}
      - {name: known_at_utc, description: "Its last actual event, or what --known-at said. Null for a schedule and for ASPM."}
      - {name: unused_columns, description: '{{ doc("unused_columns") }}'}
