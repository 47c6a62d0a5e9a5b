{# What became of a staging model's rows. It has `rejection`, a reason or null, and `is_duplicate`. #}
{% macro ledger_of(staged, raw_table, row_date='null') -%}
    select
        file_id,
        {{ row_date }}::date as row_date,
        case when is_duplicate then 'duplicate' else 'loaded' end as outcome,
        count(*) as row_count,
        null::bigint as line,
        null::varchar as reason,
        null::varchar as content
    from {{ staged }}
    where rejection is null
    group by all
    union all
    select
        staged.file_id,
        {{ row_date if row_date == 'null' else 'staged.' ~ row_date }}::date as row_date,
        'rejected' as outcome,
        1 as row_count,
        staged.line,
        staged.rejection as reason,
        to_json(as_read)::varchar as content
    from {{ staged }} as staged
    inner join {{ raw_table }} as as_read on staged.file_id = as_read.file_id and staged.line = as_read.line
    where staged.rejection is not null
{%- endmacro %}

{# The first file to hold a row gets the credit for it; the newest one gives its values. #}
{% macro repeats(key) -%}
    row_number() over (partition by {{ key }} order by file_id, line) > 1 as is_duplicate,
    row_number() over (partition by {{ key }} order by file_id desc, line desc) = 1 as is_newest
{%- endmacro %}

{% macro unknown_airport(code) -%}
    case
        when regexp_full_match({{ code }}, '\d+')
            then 'airport ID ' || {{ code }} || ' is unknown until the BTS Master Coordinate table is loaded'
        else 'airport ' || {{ code }} || ' is unknown until it is added under [airports] in knockon.toml'
    end
{%- endmacro %}
