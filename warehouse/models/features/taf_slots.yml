models:
  - name: taf_slots
    description: One row per forecast and half hour whose start it covers, with the prevailing conditions.
    data_tests:
      - unique: {name: taf_slots_key, column_name: "(airport, issued_at_utc, slot_start_utc)"}
    columns:
      - {name: airport, description: '{{ doc("taf_periods_airport") }}'}
      - {name: issued_at_utc, description: '{{ doc("issued_at_utc") }}'}
      - {name: slot_start_utc, description: '{{ doc("taf_slots_slot_start_utc") }}'}
      - {name: wind_mph, description: '{{ doc("taf_periods_wind_mph") }}'}
      - {name: visibility_mi, description: '{{ doc("taf_periods_visibility_mi") }}'}
      - {name: ceiling_ft, description: '{{ doc("ceiling_ft") }}'}
      - {name: atmap_score, description: '{{ doc("atmap_score") }}'}
      - {name: worst_atmap_score, description: The highest score among the prevailing and temporary groups.}
