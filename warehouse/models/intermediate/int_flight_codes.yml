models:
  - name: int_flight_codes
    description: One row per code or DOT ID by which a flight file names an airport.
    columns:
      - {name: code, description: As the file has it., data_tests: [unique, not_null]}
      - {name: airport, description: The airport in marts.airports. Null while it is unknown.}
      - {name: timezone, description: The zone in which its clocks are read.}
