models:
  - name: weather_hourly
    description: One row per station and UTC hour with a report.
    columns:
      - {name: station, description: "Station code: ICAO, without the K of US stations."}
      - &hour_utc {name: hour_utc, description: Start of the hour.}
      - {name: wind_mph, description: Highest sustained wind reported.}
      - {name: precipitation_mm, description: "Rain up to the hour's routine report, since the one before. A trace is 0."}
      - {name: visibility_mi, description: Lowest visibility reported.}
      - {name: has_thunderstorm, description: Whether a report had one at or near the station. Null if the file has no weather codes.}
      - &gust {name: gust_mph, description: Highest gust.}
      - &ceiling {name: ceiling_ft, description: Lowest base of a broken or overcast layer. Null without one.}
      - {name: temperature_c, description: Mean temperature.}
      - {name: atmap_score, description: "Highest ATMAP score of a report, from the measures that its file has."}
      - {name: reports, description: Reports in the hour.}
      - {name: airport, description: The airport at which the station stands.}
      - &cell_id {name: cell_id, description: "5° cell: 100 × its row from the south pole, plus its column from the date line."}

  - name: weather_grid
    description: One row per 5° cell and hour in which a station there reported.
    columns:
      - *cell_id
      - *hour_utc
      - &grid_wind {name: wind_mph, description: 90th percentile of wind over the cell's stations.}
      - &grid_rain {name: precipitation_mm, description: 90th percentile of rain over them.}
      - &grid_thunder {name: thunderstorm_pct, description: Percentage of them with a thunderstorm.}
      - &grid_visibility {name: visibility_mi, description: 10th percentile of visibility over them.}
      - {name: stations, description: Stations that reported.}
      - {name: south_deg, description: The cell's southern edge.}
      - {name: west_deg, description: The cell's western edge.}

  - name: route_cells
    description: One row per flown route and cell that its great circle crosses. Empty without weather.
    columns:
      - {name: origin, description: Airport of departure.}
      - {name: dest, description: Airport of arrival.}
      - &position {name: position, description: "Order along the route, from 0 at the origin."}
      - &is_endpoint {name: is_endpoint, description: Whether this is the origin's or the destination's cell.}
      - *cell_id
      - {name: fraction, description: Share of the route flown halfway through the cell; 0 and 1 at the ends.}
      - {name: route_mi, description: Length of the route.}

  - name: route_weather
    description: >
      One row per flight, cell on its way and hour: the hour at which its schedule passes the cell and, at both ends,
      the two before. A cell without a station has nulls.
    columns:
      - &flight_id {name: flight_id, description: The flight in marts.flights.}
      - *position
      - *is_endpoint
      - *cell_id
      - *hour_utc
      - *grid_wind
      - *grid_rain
      - *grid_thunder
      - *grid_visibility

  - name: flight_weather
    description: One row per flight with any weather on its way. It summarises route_weather.
    columns:
      - *flight_id
      - {name: flight_date, description: Local date of the scheduled departure.}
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

  - name: taf_periods
    description: One row per group of an airport forecast (TAF), completed from the groups before it.
    columns:
      - &taf_airport {name: airport, description: The airport forecast for.}
      - &issued {name: issued_at_utc, description: When the forecast was issued.}
      - {name: is_temporary, description: "Whether this is a TEMPO or PROB group, on top of the prevailing one."}
      - {name: valid_from_utc, description: Start of the period. A BECMG group counts from its start.}
      - {name: valid_to_utc, description: End of the period.}
      - &taf_wind {name: wind_mph, description: Forecast wind.}
      - *gust
      - &taf_visibility {name: visibility_mi, description: Forecast visibility. More than 6 miles is written as 6.}
      - *ceiling
      - {name: weather_codes, description: Forecast weather groups.}
      - &taf_atmap {name: atmap_score, description: "ATMAP score, without the freezing class: a TAF has no temperatures."}

  - name: taf_slots
    description: One row per forecast and half hour whose start it covers, with the prevailing conditions.
    columns:
      - *taf_airport
      - *issued
      - {name: slot_start_utc, description: Start of the half hour.}
      - *taf_wind
      - *taf_visibility
      - *ceiling
      - *taf_atmap
      - {name: worst_atmap_score, description: The highest score among the prevailing and temporary groups.}
