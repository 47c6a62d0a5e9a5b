{% for table in ['aspm', 'surface', 'layouts'] %}
    {{ ledger_of(ref('stg_' ~ table), source('records', table)) }}
    {{ 'union all' if not loop.last }}
{% endfor %}
