sources:
  - name: loads
    schema: raw
    tables:
      - name: files
        description: Files as read. ops.files adds what became of their rows.
        columns:
          - {name: file_id, data_type: integer, description: Rises with each load.}
          - {name: path, data_type: varchar, description: Where the file was.}
          - {name: workspace_path, data_type: varchar, description: "The same, from the workspace's folder, which may since have moved."}
          - {name: kind, data_type: varchar, description: What it was recognised as.}
          - {name: sha256, data_type: varchar, description: Hash of its bytes.}
          - {name: stamp, data_type: varchar, description: Its size and times on disk. While they stay it is not hashed again.}
          - {name: hints, data_type: varchar, description: The options that it was read with as JSON.}
          - {name: mapping, data_type: varchar, description: The column mappings that fitted it as JSON.}
          - {name: headers, data_type: varchar, description: Its tables' headers as JSON; they show whether a new mapping fits.}
          - {name: reader_digest, data_type: varchar, description: Hash of the code that read it.}
          - {name: is_simulated, data_type: boolean, description: Whether it has a column named SIMULATED.}
          - {name: rows_read, data_type: bigint, description: Rows below the header that are neither blank nor footers.}
          - {name: rows_superseded, data_type: bigint, description: Rows that a later file at the same path replaced or withdrew.}
          - {name: rows_disagreed, data_type: bigint, description: Its rows that contradicted rows which were then replaced.}
          - {name: is_superseded, data_type: boolean, description: Whether none of its rows is left.}
          - {name: footer_lines, data_type: bigint, description: Totals and notes among the rows.}
          - {name: loaded_at_utc, data_type: timestamp, description: When it was loaded.}

      - name: deliveries
        description: One row per file and raw table that it gave rows, with how new those are.
        columns:
          - {name: file_id, data_type: integer, description: The file in raw.files.}
          - {name: source, data_type: varchar, description: The raw table.}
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
          - {name: file_id, data_type: integer, description: The row's file in ops.files.}
          - {name: line, data_type: bigint, description: The row's line in that file.}
          - {name: reason, data_type: varchar, description: What is wrong with it.}
          - {name: content, data_type: varchar, description: The row as it stood.}

      - name: unloaded_files
        description: Files that were unloaded, and that a refresh therefore passes over.
        columns:
          - {name: path, data_type: varchar, description: Where the file was.}
          - {name: sha256, data_type: varchar, description: Hash of its bytes.}

      - name: series_settings
        description: The [series] section of knockon.toml, in one row.
        columns:
          - {name: slot_min, data_type: integer, description: Length of a slot.}
          - {name: cap_min, data_type: integer, description: The most delay that one flight counts for.}
          - {name: cancelled, data_type: varchar, description: Whether a cancelled flight counts as the cap or is ignored.}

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
          - {name: source, data_type: varchar, description: The raw table.}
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

  - name: runs
    schema: results
    tables:
      - name: runs
        description: One row per run of a job.
        columns:
          - {name: run_id, data_type: varchar, description: Identifies the run in every results table.}
          - {name: job, data_type: varchar, description: The command.}
          - {name: subject, data_type: varchar, description: The method or airport.}
          - {name: variant, data_type: varchar, description: "`default`, `period` for chosen dates, `replay` for a past instant, or the experiment."}
          - {name: status, data_type: varchar, description: "`success` or `failed`."}
          - {name: started_at_utc, data_type: timestamp, description: When it started.}
          - {name: duration_s, data_type: double, description: How long it took.}
          - {name: parameters, data_type: varchar, description: Its settings and options as JSON.}
          - {name: seed, data_type: bigint, description: Seed of its random numbers.}
          - {name: input_sources, data_type: varchar, description: The raw tables that its inputs come from.}
          - {name: input_until, data_type: date, description: The last day of flights and weather that it read; null for all.}
          - {name: input_digest, data_type: varchar, description: Hash of its inputs.}
          - {name: is_stale, data_type: boolean, description: Whether those inputs have changed since.}
          - {name: is_simulated, data_type: boolean, description: Whether any input is simulated.}
          - {name: version, data_type: varchar, description: The version of knockon.}
          - {name: code_digest, data_type: varchar, description: Hash of the code that ran.}
          - {name: refresh_digest, data_type: varchar, description: Hash of the settings of the refresh that ran it; null if it was typed.}
          - {name: summary, data_type: varchar, description: What the run printed or why it failed.}

      - name: metrics
        description: One row per figure that a run measured.
        columns:
          - {name: run_id, data_type: varchar, description: The run in results.runs.}
          - {name: model, data_type: varchar, description: The model or baseline measured.}
          - {name: split, data_type: varchar, description: "`train`, `validation` or `test`; null for the whole period."}
          - {name: slice, data_type: varchar, description: The part of the data measured; null for all of it.}
          - {name: name, data_type: varchar, description: The measure with its unit.}
          - {name: value, data_type: double, description: The figure.}

      - name: models
        description: One row per fitted model that later commands use. Only recent runs keep theirs.
        columns:
          - {name: run_id, data_type: varchar, description: The run in results.runs.}
          - {name: name, data_type: varchar, description: Which of the run's models it is.}
          - {name: learned_until, data_type: date, description: The last day that it was fitted or chosen on.}
          - {name: content, data_type: blob, description: Its parameters as data; nothing in it is run as code.}
          - {name: learned_digest, data_type: varchar, description: Hash of the rows of the marts that it learned from.}
