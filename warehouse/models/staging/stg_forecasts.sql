select * from {{ delivered(source('records', 'forecasts'), 'forecasts') }} as forecasts
