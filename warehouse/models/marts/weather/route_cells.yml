models:
  - name: route_cells
    description: One row per flown route and cell that its great circle crosses. Empty without weather.
    data_tests:
      - unique: {name: route_cells_key, column_name: "(origin, dest, position)"}
    columns:
      - {name: origin, description: '{{ doc("origin") }}'}
      - {name: dest, description: '{{ doc("dest") }}'}
      - {name: position, description: '{{ doc("position") }}'}
      - {name: is_endpoint, description: '{{ doc("is_endpoint") }}'}
      - {name: cell_id, description: '{{ doc("cell_id") }}'}
      - {name: fraction, description: Share of the route flown halfway through the cell; 0 and 1 at the ends.}
      - {name: route_mi, description: Length of the route.}
