models:
  - name: weather_hourly
    description: One row per station and UTC hour with a report.
    data_tests:
      - unique: {name: weather_hourly_key, column_name: "(station, hour_utc)"}
    columns:
      - {name: station, description: "Station code: ICAO, without the K of US stations."}
      - {name: hour_utc, description: '{{ doc("hour_utc") }}'}
      - {name: wind_mph, description: Highest sustained wind reported.}
      - {name: precipitation_mm, description: "Rain up to the hour's routine report, since the one before. A trace is 0."}
      - {name: visibility_mi, description: Lowest visibility reported.}
      - {name: has_thunderstorm, description: Whether a report had one at or near the station. Null if the file has no weather codes.}
      - {name: gust_mph, description: '{{ doc("gust_mph") }}'}
      - {name: ceiling_ft, description: '{{ doc("ceiling_ft") }}'}
      - {name: temperature_c, description: Mean temperature.}
      - {name: atmap_score, description: "Highest ATMAP score of a report, from the measures that its file has."}
      - {name: reports, description: Reports in the hour.}
      - {name: airport, description: The airport at which the station stands.}
      - {name: cell_id, description: '{{ doc("cell_id") }}'}
