models:
  - name: weather_grid
    description: One row per 5° cell and hour in which a station there reported.
    data_tests:
      - unique: {name: weather_grid_key, column_name: "(cell_id, hour_utc)"}
    columns:
      - {name: cell_id, description: '{{ doc("cell_id") }}'}
      - {name: hour_utc, description: '{{ doc("hour_utc") }}'}
      - {name: wind_mph, description: '{{ doc("wind_mph") }}'}
      - {name: precipitation_mm, description: '{{ doc("precipitation_mm") }}'}
      - {name: thunderstorm_pct, description: '{{ doc("thunderstorm_pct") }}'}
      - {name: visibility_mi, description: '{{ doc("visibility_mi") }}'}
      - {name: stations, description: Stations that reported.}
      - {name: south_deg, description: The cell's southern edge.}
      - {name: west_deg, description: The cell's western edge.}
