models:
  - name: files
    description: One row per loaded file that later versions have not wholly replaced. Rows read are the sum of those loaded, duplicate and rejected.
    columns:
      - &file_id {name: file_id, description: Identifies the file; rises with each load.}
      - &path {name: path, description: Where the file was when it was loaded.}
      - {name: kind, description: What it was recognised as.}
      - {name: sha256, description: Hash of its bytes.}
      - {name: rows_read, description: Rows below the header that are neither blank nor footers.}
      - {name: rows_loaded, description: Rows that no earlier file or line held.}
      - {name: rows_duplicate, description: "Rows that an earlier one held, or that a later file at this path replaced."}
      - {name: rows_rejected, description: Rows in ops.rejected_rows.}
      - {name: disagreeing_rows, description: Rows that gave another value than one loaded before. The newer delivery won.}
      - {name: footer_lines, description: Totals and notes among the rows.}
      - {name: is_simulated, description: Whether it holds simulated data.}
      - {name: loaded_at_utc, description: When it was loaded.}
      - {name: known_at_utc, description: "Its last actual event, or what --known-at said. Null for a schedule and for ASPM."}

  - name: rejected_rows
    description: One row per row set aside. One with an unknown airport loads by itself once that is known.
    columns:
      - *path
      - &line {name: line, description: The rejected row's line in its file.}
      - &reason {name: reason, description: Why it was set aside.}
      - &content {name: content, description: "The row as it stood, or as JSON if it could be parsed."}
      - *file_id

  - name: flight_ledger
    description: What became of the rows of flight files. Read ops.files and ops.rejected_rows instead.
    columns: &ledger
      - *file_id
      - {name: row_date, description: "The day that the rows are about, for flights and weather."}
      - {name: outcome, description: "`loaded`, `duplicate`, `disagreed` (a duplicate with other values) or `rejected`."}
      - {name: row_count, description: Rows with that outcome; 1 for a rejected row.}
      - *line
      - *reason
      - *content

  - name: weather_ledger
    description: What became of the rows of weather files. Read ops.files and ops.rejected_rows instead.
    columns: *ledger

  - name: airport_ledger
    description: What became of the rows of the other files. Read ops.files and ops.rejected_rows instead.
    columns: *ledger

  - name: ledger
    description: What became of the rows of all files. Read ops.files and ops.rejected_rows instead.
    columns: *ledger

  - name: flight_codes
    description: One row per code or DOT ID by which a flight file names an airport.
    columns:
      - {name: code, description: As the file has it.}
      - {name: airport, description: The airport in marts.airports. Null while it is unknown.}
      - {name: timezone, description: The zone in which its clocks are read.}

  - name: stations
    description: One row per code by which a weather or forecast file names a station.
    columns:
      - {name: written_code, description: As the file has it.}
      - {name: station, description: The station in marts.weather_hourly.}
      - {name: airport, description: The airport at which it stands.}
      - {name: latitude, description: Degrees north.}
      - {name: longitude, description: Degrees east.}
      - {name: cell_id, description: Its cell in marts.weather_grid.}
