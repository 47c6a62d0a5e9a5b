models:
  - name: int_airport_directory
    description: One row per airport that knockon knows, with or without data.
    columns:
      - {name: airport, description: '{{ doc("airports_airport") }}', data_tests: [unique, not_null]}
      - {name: is_listed, description: False if only the Master Coordinate table has it.}
      - {name: icao, description: '{{ doc("icao") }}'}
      - {name: name, description: '{{ doc("name") }}'}
      - {name: country, description: '{{ doc("country") }}'}
      - {name: region, description: '{{ doc("region") }}'}
      - {name: latitude, description: '{{ doc("latitude") }}'}
      - {name: longitude, description: '{{ doc("longitude") }}'}
      - {name: timezone, description: '{{ doc("timezone") }}'}
