models:
  - name: flight_weather
    description: One row per flight with any weather on its way. It summarises route_weather.
    columns:
      - {name: flight_id, description: '{{ doc("flight_id") }}', data_tests: [unique, not_null]}
      - {name: flight_date, description: '{{ doc("flight_date") }}'}
      - {name: origin_wind_mph, description: Highest in the origin's cell over its three hours.}
      - {name: origin_precipitation_mm, description: Highest in the origin's cell over its three hours.}
      - {name: origin_thunderstorm_pct, description: Highest in the origin's cell over its three hours.}
      - {name: origin_visibility_mi, description: Lowest in the origin's cell over its three hours.}
      - {name: dest_wind_mph, description: Highest in the destination's cell over its three hours.}
      - {name: dest_precipitation_mm, description: Highest in the destination's cell over its three hours.}
      - {name: dest_thunderstorm_pct, description: Highest in the destination's cell over its three hours.}
      - {name: dest_visibility_mi, description: Lowest in the destination's cell over its three hours.}
      - {name: route_wind_mph, description: Sum over the known cells between the ends.}
      - {name: route_precipitation_mm, description: Sum over the known cells between the ends.}
      - {name: route_thunderstorm_pct, description: Sum over the known cells between the ends.}
      - {name: route_visibility_mi, description: Sum over the known cells between the ends.}
      - {name: route_cells, description: Cells between the ends.}
      - {name: route_unknown_share, description: Share of them in which no station reported.}
