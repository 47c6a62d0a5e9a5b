seeds:
  - name: airport_corrections
    description: >
      Closed airports that airportsdata lacks, and Indiana airports that it puts in New York's zone, which is an hour
      off in summers before 2006. An empty field keeps airportsdata's value.
    config:
      column_types: {latitude: double, longitude: double}

  - name: atmap_points
    description: >
      EUROCONTROL's ATMAP weather score. These values come from third parties and are not confirmed by the publisher.
      A class scores its highest matching row; patterns are regular expressions over a report's weather codes.
    config:
      column_types: {threshold: double, pattern: varchar}

  - name: aircraft_categories
    description: ICAO aerodrome code letter, by wingspan, of common aircraft types. The largest match wins.

  - name: carrier_codes
    description: The IATA code of the larger airlines, by ICAO code. Others keep the code that their file gives.
    config:
      column_types: {icao: varchar, iata: varchar}
