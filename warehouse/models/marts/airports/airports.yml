models:
  - name: airports
    description: One row per airport with flights, ASPM hours, surface movements or forecasts.
    config:
      # Other models take only names, places and zones from it, which do not change with the data that lists an airport.
      meta: {lineage_through: [int_airport_directory]}
    columns:
      - {name: airport, description: '{{ doc("airports_airport") }}', data_tests: [unique, not_null]}
      - {name: name, description: '{{ doc("name") }}'}
      - {name: latitude, description: '{{ doc("latitude") }}'}
      - {name: longitude, description: '{{ doc("longitude") }}'}
      - {name: timezone, description: '{{ doc("timezone") }}'}
      - {name: icao, description: '{{ doc("icao") }}'}
      - {name: region, description: '{{ doc("region") }}'}
      - {name: country, description: '{{ doc("country") }}'}
      - {name: departures, description: Loaded flights from it.}
      - {name: arrivals, description: Loaded flights to it.}
      - {name: clock_conflict_share, description: Share of its flights with has_clock_conflict. A high one means a wrong time zone.}
