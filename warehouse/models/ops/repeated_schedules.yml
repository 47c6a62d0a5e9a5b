models:
  - name: repeated_schedules
    description: One row per file in which so many actual times equal the schedule that they cannot all have been measured.
    columns:
      - {name: file_id, description: '{{ doc("files_file_id") }}'}
      - {name: flights, description: Its flights with both delays.}
      - {name: repeating_flights, description: Those with a delay of exactly 0 at both ends.}
