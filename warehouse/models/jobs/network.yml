exposures:
  - name: network
    type: ml
    description: Which airports pass delay to which.
    owner: {name: knockon}
    # It also asks airport_freshness which days of flights are over, which only the flights can change.
    depends_on:
      - ref('delay_series')
      - ref('arrival_series')
      - ref('flights')
      - ref('rotation_flows')
      - ref('airports')
      - ref('weather_hourly')

sources:
  - name: network
    schema: results
    tables:
      - name: causal_edges
        description: One row per link found, from a cause to an effect.
        columns:
          - {name: run_id, data_type: varchar, description: '{{ doc("run_id") }}'}
          - {name: method, data_type: varchar, description: "`pcmci` or `dtcn`."}
          - {name: cause, data_type: varchar, description: '{{ doc("cause") }}'}
          - {name: effect, data_type: varchar, description: '{{ doc("effect") }}'}
          - {name: lag_steps, data_type: integer, description: '{{ doc("lag_steps") }}'}
          - {name: lag_min, data_type: double, description: '{{ doc("lag_min") }}'}
          - {name: strength, data_type: double, description: '{{ doc("strength") }}'}
          - {name: p_value, data_type: double, description: '{{ doc("p_value") }}'}
          - {name: q_value, data_type: double, description: '{{ doc("q_value") }}'}
          - {name: effect_per_10_min, data_type: double, description: Minutes of mean delay at the effect for ten more at the cause.}
          - {name: effect_lower_per_10_min, data_type: double, description: Lower end of its 95% interval.}
          - {name: effect_upper_per_10_min, data_type: double, description: Upper end of its 95% interval.}
          - {name: spread_delay_min, data_type: double, description: "The effect's flights' minutes in the period that follow the cause's delay, at that rate."}
          - {name: recurrence, data_type: double, description: Share of 200 resamples of the days in which it passes its test again.}
          - {name: is_found_by_other_method, data_type: boolean, description: Null until the other method has run on the same data.}
          - {name: is_direct, data_type: boolean, description: Whether the lag is under flight time plus mean delay with no quicker path.}
          - {name: route_flights, data_type: bigint, description: Flights from the cause to the effect in the period.}
          - {name: carried_delay_min, data_type: bigint, description: Minutes that marts.rotation_flows shows aircraft carrying along it.}
          - {name: attention, data_type: double, description: '{{ doc("attention") }}'}
          - {name: nonlinear_p_value, data_type: double, description: Of the test asked for with --nonlinear.}
          - {name: period_start_utc, data_type: timestamp, description: Start of the data used.}
          - {name: period_end_utc, data_type: timestamp, description: End of the data used.}

      - name: edge_candidates
        description: One row per link considered and dropped.
        columns:
          - {name: run_id, data_type: varchar, description: '{{ doc("run_id") }}'}
          - {name: cause, data_type: varchar, description: '{{ doc("cause") }}'}
          - {name: effect, data_type: varchar, description: '{{ doc("effect") }}'}
          - {name: dropped_by, data_type: varchar, description: The first stage that it failed.}
          - {name: lag_steps, data_type: integer, description: '{{ doc("lag_steps") }}'}
          - {name: strength, data_type: double, description: '{{ doc("strength") }}'}
          - {name: p_value, data_type: double, description: '{{ doc("p_value") }}'}
          - {name: q_value, data_type: double, description: '{{ doc("q_value") }}'}
          - {name: attention, data_type: double, description: '{{ doc("attention") }}'}

      - name: network_airports
        description: One row per airport in a network, with its place in it.
        columns:
          - {name: run_id, data_type: varchar, description: '{{ doc("run_id") }}'}
          - {name: airport, data_type: varchar, description: '{{ doc("network_airports_airport") }}'}
          - {name: in_degree, data_type: integer, description: Links into it.}
          - {name: out_degree, data_type: integer, description: Links out of it.}
          - {name: in_strength, data_type: double, description: Total strength of the links into it.}
          - {name: out_strength, data_type: double, description: Total strength of the links out of it.}
          - {name: received_delay_min, data_type: double, description: Total spread_delay_min of the links into it.}
          - {name: spread_delay_min, data_type: double, description: Total spread_delay_min of the links out of it.}
          - {name: betweenness, data_type: double, description: Share of the shortest paths between others that pass it.}
          - {name: community, data_type: integer, description: "Louvain community, largest first. Null without links."}
          - {name: flights_a_day, data_type: double, description: Flights in its series each day.}
          - {name: mean_delay_min, data_type: double, description: Their mean delay as the series counts it.}

      - name: network_shape
        description: One row per measure of a network, beside 1,000 random graphs with as many airports and links.
        columns:
          - {name: run_id, data_type: varchar, description: '{{ doc("run_id") }}'}
          - {name: measure, data_type: varchar, description: "`density`, `reciprocity` or `clustering` (undirected, averaged over airports)."}
          - {name: value, data_type: double, description: Its value in this network.}
          - {name: random_mean, data_type: double, description: Its mean in the random graphs.}
          - {name: random_sd, data_type: double, description: Its standard deviation there.}
          - {name: p_value, data_type: double, description: Share of the random graphs that reach this network's value.}

      - name: network_chains
        description: One row for each of the strongest paths of two, three and four links.
        columns:
          - {name: run_id, data_type: varchar, description: '{{ doc("run_id") }}'}
          - {name: links, data_type: integer, description: Links in the chain.}
          - {name: rank, data_type: integer, description: Its place among chains of that length.}
          - {name: chain, data_type: varchar, description: The airports in order.}
          - {name: strength, data_type: double, description: Product of the links' strengths.}
          - {name: lag_min, data_type: double, description: '{{ doc("lag_min") }}'}

      - name: network_predictions
        description: One row per airport and slot whose delay the DTCN predicted from the slots before.
        columns:
          - {name: run_id, data_type: varchar, description: '{{ doc("run_id") }}'}
          - {name: airport, data_type: varchar, description: '{{ doc("network_airports_airport") }}'}
          - {name: step, data_type: integer, description: Position of the slot in the series.}
          - {name: slot_start_utc, data_type: timestamp, description: '{{ doc("slot_start_utc") }}'}
          - {name: split, data_type: varchar, description: "`test`, or `train` for the paper's recipe."}
          - {name: predicted_min, data_type: float, description: Predicted mean delay.}
          - {name: persistence_min, data_type: float, description: The airport's last mean delay.}
          - {name: actual_min, data_type: float, description: Mean delay that followed.}

      - name: pcmci_sweep
        description: One row per setting of the PCMCI paper's recipe.
        columns:
          - {name: run_id, data_type: varchar, description: '{{ doc("run_id") }}'}
          - {name: pc_alpha, data_type: double, description: Level of the first stage's tests.}
          - {name: max_parents, data_type: integer, description: Most parents that a test is conditioned on.}
          - {name: first_stage_pairs, data_type: integer, description: Pairs left by the first stage.}
          - {name: edges, data_type: integer, description: Pairs left by the second.}
          - {name: airports, data_type: integer, description: Airports with a link.}
          - {name: placebo_edges, data_type: double, description: Links found where none can be real.}

      - name: dtcn_search
        description: One row per size of DTCN tried.
        columns:
          - {name: run_id, data_type: varchar, description: '{{ doc("run_id") }}'}
          - {name: layers, data_type: integer, description: Convolution layers.}
          - {name: kernel, data_type: integer, description: Taps in each.}
          - {name: validation_mse, data_type: double, description: Mean squared error of the scaled series on validation days.}
          - {name: is_selected, data_type: boolean, description: Whether the run used this size.}

      - name: network_changes
        description: One row per link of either period that a run with --compare sets side by side. Before is the --compare period.
        columns:
          - {name: run_id, data_type: varchar, description: '{{ doc("run_id") }}'}
          - {name: cause, data_type: varchar, description: '{{ doc("cause") }}'}
          - {name: effect, data_type: varchar, description: '{{ doc("effect") }}'}
          - {name: lag_steps, data_type: integer, description: '{{ doc("lag_steps") }}'}
          - {name: is_found_before, data_type: boolean, description: Whether it is a link in the --compare period.}
          - {name: effect_before_per_10_min, data_type: double, description: "Minutes at the effect for ten more at the cause, in the --compare period."}
          - {name: spread_before_min_a_day, data_type: double, description: "The minutes a day that this comes to, in the --compare period."}
          - {name: is_found_after, data_type: boolean, description: Whether it is a link in the run's own period.}
          - {name: effect_after_per_10_min, data_type: double, description: "Minutes at the effect for ten more at the cause, in the run's own period."}
          - {name: spread_after_min_a_day, data_type: double, description: "The minutes a day that this comes to, in the run's own period."}
          - {name: change_lower_per_10_min, data_type: double, description: Lower end of the 95% interval of the change in its effect.}
          - {name: change_upper_per_10_min, data_type: double, description: Upper end of that interval.}
          - {name: spread_change_min_a_day, data_type: double, description: The change in its minutes a day.}
