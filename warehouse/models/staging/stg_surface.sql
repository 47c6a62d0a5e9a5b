select * from {{ delivered(source('records', 'surface'), 'surface') }} as surface
