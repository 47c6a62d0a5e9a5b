{{ config(materialized='view') }}

{{ turnarounds_among('1 = 1') }}
