{{ config(materialized='view') }}

{{ turnarounds_among(ref('known_flights')) }}
