select * from {{ delivered(source('records', 'aspm'), 'aspm') }} as aspm
