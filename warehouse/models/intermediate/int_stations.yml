models:
  - name: int_stations
    description: One row per code by which a weather or forecast file names a station.
    columns:
      - {name: written_code, description: As the file has it., data_tests: [unique, not_null]}
      - {name: station, description: The station in marts.weather_hourly.}
      - {name: airport, description: The airport at which it stands.}
      - {name: latitude, description: '{{ doc("latitude") }}'}
      - {name: longitude, description: '{{ doc("longitude") }}'}
      - {name: cell_id, description: Its cell in marts.weather_grid.}
