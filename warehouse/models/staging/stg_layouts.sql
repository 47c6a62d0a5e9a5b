select * from {{ delivered(source('records', 'layouts'), 'layouts') }} as layouts
