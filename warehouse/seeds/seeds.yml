seeds:
  - name: airport_corrections
    description: >
      Closed airports that airportsdata lacks, and Indiana airports that it puts in New York's zone, which is an hour
      off in summers before 2006. An empty field keeps airportsdata's value.
    config:
      column_types: {latitude: double, longitude: double}
    columns:
      - {name: airport, description: Its IATA code.}
      - {name: name, description: '{{ doc("name") }}'}
      - {name: country, description: '{{ doc("country") }}'}
      - {name: region, description: '{{ doc("region") }}'}
      - {name: latitude, description: '{{ doc("latitude") }}'}
      - {name: longitude, description: '{{ doc("longitude") }}'}
      - {name: timezone, description: '{{ doc("timezone") }}'}

  - name: airport_renames
    description: Airports whose codes have changed. All four mean one airport, whose history keeps one code.
    columns:
      - {name: former, description: Its IATA code before.}
      - {name: former_icao, description: Its ICAO code before.}
      - {name: current, description: Its IATA code since.}
      - {name: current_icao, description: Its ICAO code since.}

  - name: atmap_points
    description: >
      EUROCONTROL's ATMAP weather score. These values come from third parties and are not confirmed by the publisher.
      A class scores its highest matching row; patterns are regular expressions over a report's weather codes.
    config:
      column_types: {threshold: double, pattern: varchar}
    columns:
      - {name: class, description: The kind of weather.}
      - {name: measure, description: What is compared with the threshold.}
      - {name: threshold, description: Where the row starts to apply.}
      - {name: pattern, description: Weather codes to which it applies.}
      - {name: points, description: Its score.}

  - name: aircraft_categories
    description: ICAO aerodrome code letter, by wingspan, of common aircraft types. The largest match wins.
    columns:
      - {name: category, description: The code letter.}
      - {name: pattern, description: A regular expression over aircraft types.}

  - name: carrier_codes
    description: The IATA code of the larger airlines, by ICAO code. Others keep the code that their file gives.
    config:
      column_types: {icao: varchar, iata: varchar}
    columns:
      - {name: icao, description: The airline's ICAO code.}
      - {name: iata, description: Its IATA code.}
