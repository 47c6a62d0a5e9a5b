models:
  - name: taf_periods
    description: One row per group of an airport forecast (TAF), completed from the groups before it.
    data_tests:
      - unique: {name: taf_periods_key, column_name: "(airport, issued_at_utc, is_temporary, valid_from_utc, valid_to_utc)"}
    columns:
      - {name: airport, description: '{{ doc("taf_periods_airport") }}'}
      - {name: issued_at_utc, description: '{{ doc("issued_at_utc") }}'}
      - {name: is_temporary, description: '{{ doc("taf_is_temporary") }}'}
      - {name: valid_from_utc, description: '{{ doc("taf_valid_from_utc") }}'}
      - {name: valid_to_utc, description: "End of the period, or when the forecast was cancelled."}
      - {name: wind_mph, description: '{{ doc("taf_periods_wind_mph") }}'}
      - {name: gust_mph, description: '{{ doc("gust_mph") }}'}
      - {name: visibility_mi, description: '{{ doc("taf_periods_visibility_mi") }}'}
      - {name: ceiling_ft, description: '{{ doc("ceiling_ft") }}'}
      - {name: weather_codes, description: '{{ doc("taf_weather_codes") }}'}
      - {name: atmap_score, description: '{{ doc("atmap_score") }}'}
