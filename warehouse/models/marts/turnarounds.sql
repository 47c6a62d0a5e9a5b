{{ config(materialized='view') }}

{{ turnarounds_among(flights_in_scope()) }}
