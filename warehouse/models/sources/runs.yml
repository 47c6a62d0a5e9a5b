sources:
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
          - {name: run_id, data_type: varchar, description: '{{ doc("run_id") }}'}
          - {name: model, data_type: varchar, description: The model or baseline measured.}
          - {name: split, data_type: varchar, description: "`train`, `validation` or `test`; null for the whole period."}
          - {name: slice, data_type: varchar, description: The part of the data measured; null for all of it.}
          - {name: name, data_type: varchar, description: The measure with its unit.}
          - {name: value, data_type: double, description: '{{ doc("value") }}'}

      - name: findings
        description: One row per thing that a run found, as data and in words.
        columns:
          - {name: run_id, data_type: varchar, description: '{{ doc("run_id") }}'}
          - {name: position, data_type: integer, description: Its place in the run's summary.}
          - {name: kind, data_type: varchar, description: What sort of finding it is. Each job has its own.}
          - {name: facts, data_type: varchar, description: Its values as JSON.}
          - {name: sentence, data_type: varchar, description: "The same in words, as the terminal and the report show it."}
          - {name: is_headline, data_type: boolean, description: Whether the report opens with it.}

      - name: models
        description: One row per fitted model that later commands use. Only recent runs keep theirs.
        columns:
          - {name: run_id, data_type: varchar, description: '{{ doc("run_id") }}'}
          - {name: name, data_type: varchar, description: Which of the run's models it is.}
          - {name: learned_until, data_type: date, description: The last day that it was fitted or chosen on.}
          - {name: content, data_type: blob, description: Its parameters as data; nothing in it is run as code.}
          - {name: learned_digest, data_type: varchar, description: Hash of the rows of the marts that it learned from.}
