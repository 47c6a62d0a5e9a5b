-- Each way in which the flights name an airport. Grouping the columns as they are stored is many times quicker.
{% for end in ['origin', 'dest'] %}
    {{ 'union distinct' if not loop.first }}
    select
        coalesce({{ end }}, {{ end }}_id::varchar) as code,
        coalesce({{ end }}_id, try_cast({{ end }} as integer)) as airport_id
    from {{ source('raw', 'flights') }}
    group by {{ end }}, {{ end }}_id
{% endfor %}
