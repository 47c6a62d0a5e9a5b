sources:
  - name: loads
    schema: raw
    tables:
      - name: files
        description: Files as read. ops.files adds what became of their rows.
        columns:
          - {name: file_id, data_type: integer, description: Rises with each load.}
          - {name: path, data_type: varchar, description: '{{ doc("files_path") }}'}
          - {name: workspace_path, data_type: varchar, description: "The same, from the workspace's folder, which may since have moved."}
          - {name: kind, data_type: varchar, description: '{{ doc("kind") }}'}
          - {name: sha256, data_type: varchar, description: '{{ doc("sha256") }}'}
          - {name: stamp, data_type: varchar, description: Its size and times on disk. While they stay it is not hashed again.}
          - {name: hints, data_type: varchar, description: The options that it was read with as JSON.}
          - {name: mapping, data_type: varchar, description: The column mappings that fitted it as JSON.}
          - {name: headers, data_type: varchar, description: Its tables' headers as JSON; they show whether a new mapping fits.}
          - {name: reader_digest, data_type: varchar, description: Hash of the code that read it.}
          - {name: is_simulated, data_type: boolean, description: Whether it has a column named SIMULATED.}
          - {name: rows_read, data_type: bigint, description: '{{ doc("rows_read") }}'}
          - {name: rows_superseded, data_type: bigint, description: Rows that a later file at the same path replaced or withdrew.}
          - {name: rows_disagreed, data_type: bigint, description: Its rows that contradicted rows which were then replaced.}
          - {name: is_superseded, data_type: boolean, description: Whether none of its rows is left.}
          - {name: unused_columns, data_type: varchar, description: '{{ doc("unused_columns") }}'}
          - {name: footer_lines, data_type: bigint, description: '{{ doc("footer_lines") }}'}
          - {name: loaded_at_utc, data_type: timestamp, description: '{{ doc("loaded_at_utc") }}'}

      - name: deliveries
        description: One row per file and raw table that it gave rows, with how new those are.
        columns:
          - {name: file_id, data_type: integer, description: The file in raw.files.}
          - {name: source, data_type: varchar, description: '{{ doc("source") }}'}
          - {name: changed_at_utc, data_type: timestamp, description: When the file was last changed.}
          - {name: row_count, data_type: bigint, description: Rows that it gave.}
          - {name: progress, data_type: bigint, description: One for each row that is under way and two for each that is over.}
          - {name: first_time, data_type: timestamp, description: Its first scheduled or observed time on the file's own clock.}
          - {name: last_time, data_type: timestamp, description: Its last such time.}
          - {name: last_active_date, data_type: date, description: "Its last day on which anything happened, or else its first."}
          - {name: stated_at_utc, data_type: timestamp, description: What --known-at or its known_at column says.}
          - {name: is_timed, data_type: boolean, description: Whether the next three columns have been worked out.}
          - {name: last_event_utc, data_type: timestamp, description: Its last actual event.}
          - {name: is_open, data_type: boolean, description: Whether it shows flights that are still to leave or arrive.}
          - {name: first_due_utc, data_type: timestamp, description: When the first flight that has not left is expected to.}
          - {name: amends_until_utc, data_type: timestamp, description: The freshness of the freshest file that it corrects.}
          - {name: known_at_utc, data_type: timestamp, description: The instant up to which it shows what happened.}
          - {name: precedence, data_type: integer, description: The highest wins where deliveries disagree.}
          - {name: is_merged, data_type: boolean, description: Whether it has been compared with the other versions at its path.}

      - name: unreadable_rows
        description: Rows that could not be parsed.
        columns:
          - {name: file_id, data_type: integer, description: '{{ doc("file_id") }}'}
          - {name: line, data_type: bigint, description: '{{ doc("line") }}'}
          - {name: reason, data_type: varchar, description: What is wrong with it.}
          - {name: content, data_type: varchar, description: The row as it stood.}

      - name: doubted_values
        description: Values of flights that were read as unknown.
        columns:
          - {name: file_id, data_type: integer, description: '{{ doc("file_id") }}'}
          - {name: line, data_type: bigint, description: '{{ doc("line") }}'}
          - {name: field, data_type: varchar, description: '{{ doc("doubted_field") }}'}
          - {name: value, data_type: double, description: '{{ doc("doubted_value") }}'}
          - {name: reason, data_type: varchar, description: '{{ doc("doubted_reason") }}'}

      - name: unloaded_files
        description: Files that were unloaded, and that a refresh therefore passes over.
        columns:
          - {name: path, data_type: varchar, description: '{{ doc("files_path") }}'}
          - {name: sha256, data_type: varchar, description: '{{ doc("sha256") }}'}

      - name: series_settings
        description: The [series] section of knockon.toml, in one row.
        columns:
          - {name: slot_min, data_type: integer, description: Length of a slot.}
          - {name: cap_min, data_type: integer, description: The most delay that one flight counts for.}
          - {name: cancelled, data_type: varchar, description: Whether a cancelled flight counts as the cap or is ignored.}

      - name: turn_settings
        description: The [turns] section of knockon.toml, with one row for the default and one for each figure that is set.
        columns:
          - {name: position, data_type: integer, description: Its place in the file. Of two alike the later counts.}
          - {name: is_default, data_type: boolean, description: Whether it holds only where nothing is learned or set.}
          - {name: carrier, data_type: varchar, description: The carrier; null for any.}
          - {name: airport, data_type: varchar, description: The airport; null for any.}
          - {name: needed_min, data_type: integer, description: The time that a turn needs.}

      - name: cost_settings
        description: The cost of delay in knockon.toml, in one row.
        columns:
          - {name: cost_per_min, data_type: double, description: What a minute of delay costs.}

      - name: carried_columns
        description: The user's own columns that the mappings in knockon.toml carry into the marts.
        columns:
          - {name: name, data_type: varchar, description: Its name in the marts.}
          - {name: role, data_type: varchar, description: "`label`, which is text to group by, or `amount`, a number to add up."}
