models:
  - name: taf_periods
    description: One row per group of an airport forecast (TAF), completed from the groups before it.
    data_tests:
      - unique: {name: taf_periods_key, column_name: "(airport, issued_at_utc, is_temporary, valid_from_utc, valid_to_utc)"}
    columns:
      - {name: airport, description: '{{ doc("taf_periods_airport") }}'}
      - {name: issued_at_utc, description: '{{ doc("issued_at_utc") }}'}
      - {name: is_temporary, description: "Whether this is a TEMPO or PROB group, on top of the prevailing one."}
      - {name: valid_from_utc, description: Start of the period. A BECMG group counts from its start.}
      - {name: valid_to_utc, description: End of the period.}
      - {name: wind_mph, description: '{{ doc("taf_periods_wind_mph") }}'}
      - {name: gust_mph, description: '{{ doc("gust_mph") }}'}
      - {name: visibility_mi, description: '{{ doc("taf_periods_visibility_mi") }}'}
      - {name: ceiling_ft, description: '{{ doc("ceiling_ft") }}'}
      - {name: weather_codes, description: Forecast weather groups.}
      - {name: atmap_score, description: '{{ doc("atmap_score") }}'}
