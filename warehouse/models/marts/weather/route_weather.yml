models:
  - name: route_weather
    description: >
      One row per flight, cell on its way and hour: the hour at which its schedule passes the cell and, at both ends,
      the two before. A cell without a station has nulls.
    data_tests:
      - unique: {name: route_weather_key, column_name: "(flight_id, position, hour_utc)"}
    columns:
      - {name: flight_id, description: '{{ doc("flight_id") }}'}
      - {name: position, description: '{{ doc("position") }}'}
      - {name: is_endpoint, description: '{{ doc("is_endpoint") }}'}
      - {name: cell_id, description: '{{ doc("cell_id") }}'}
      - {name: hour_utc, description: '{{ doc("hour_utc") }}'}
      - {name: wind_mph, description: '{{ doc("wind_mph") }}'}
      - {name: precipitation_mm, description: '{{ doc("precipitation_mm") }}'}
      - {name: thunderstorm_pct, description: '{{ doc("thunderstorm_pct") }}'}
      - {name: visibility_mi, description: '{{ doc("visibility_mi") }}'}
