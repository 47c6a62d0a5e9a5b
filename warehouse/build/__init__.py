"""From `raw` to the marts, with dbt."""
