models:
  - name: airport_weather
    description: One row per airport and hour, from its station.
    data_tests:
      - unique: {name: airport_weather_key, column_name: "(airport, hour_utc)"}
    columns:
      - {name: airport, description: '{{ doc("airport") }}'}
      - {name: hour_utc, description: '{{ doc("hour_utc") }}'}
      - {name: wind_mph, description: As in marts.weather_hourly.}
      - {name: precipitation_mm, description: As in marts.weather_hourly.}
      - {name: visibility_mi, description: As in marts.weather_hourly.}
      - {name: ceiling_ft, description: As in marts.weather_hourly.}
      - {name: has_thunderstorm, description: As in marts.weather_hourly.}
      - {name: atmap_score, description: As in marts.weather_hourly.}
