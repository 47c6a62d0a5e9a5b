seeds:
  - name: airport_corrections
    description: >
      Closed airports that airportsdata lacks, and Indiana airports that it puts in New York's zone, which is an hour
      off in summers before 2006. An empty field keeps airportsdata's value.
    config:
      column_types: {latitude: double, longitude: double}
