{{ config(materialized='view') }}

{{ delay_by_slot('arrival', 'dest') }}
