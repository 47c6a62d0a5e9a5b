{# What became of a model's rows. It has `row_date`, `rejection` (a reason or null), `is_duplicate` and `has_disagreed`.
   A DuckDB macro, as a load also calls it for each reader that has no ledger model. #}
{% macro define_ledger() -%}
    create or replace macro knockon_working.ledger_of(judged_rows, raw_rows) as table
    select
        file_id,
        row_date,
        case when has_disagreed then 'disagreed' when is_duplicate then 'duplicate' else 'loaded' end as outcome,
        count(*) as row_count,
        null::bigint as line,
        null::varchar as reason,
        null::varchar as content
    from query_table(judged_rows)
    where rejection is null
    group by all
    union all
    select
        judged.file_id,
        judged.row_date,
        'rejected' as outcome,
        1 as row_count,
        judged.line,
        judged.rejection as reason,
        to_json(as_read)::varchar as content
    from query_table(judged_rows) as judged
    inner join query_table(raw_rows) as as_read on judged.file_id = as_read.file_id and judged.line = as_read.line
    where judged.rejection is not null
{%- endmacro %}

{# A raw table with how new each row is: the highest `precedence` wins, and within a file the last line. #}
{% macro delivered(rows, table) -%}
    (
        select
            delivered.*,
            deliveries.known_at_utc,
            coalesce(deliveries.known_at_utc, deliveries.amends_until_utc) as delivered_at_utc,
            deliveries.precedence
        from {{ rows }} as delivered
        left join (select * from {{ source('loads', 'deliveries') }} where source = '{{ table }}') as deliveries
            on delivered.file_id = deliveries.file_id
    )
{%- endmacro %}

{% macro recency() -%}
    (precedence::hugeint * 100000000000000 + line)
{%- endmacro %}

{# The first file to hold a row gets the credit for it; the newest delivery gives its values. #}
{% macro repeats(key, facts=[]) -%}
    row_number() over (partition by {{ key }} order by file_id, line) > 1 as is_duplicate,
    row_number() over (partition by {{ key }} order by precedence desc, line desc) = 1 as is_newest,
    {{ disagrees(key, facts) }} as has_disagreed
{%- endmacro %}

{# Whether a row contradicts what the rows loaded before it last said. To fill a gap is not to disagree. #}
{% macro disagrees(key, facts) -%}
    coalesce(
        false
        {%- for fact in facts %}
            or {{ fact }} <> lag({{ fact }} ignore nulls) over (partition by {{ key }} order by file_id, line)
        {%- endfor %},
        false
    )
{%- endmacro %}

{# Each field's newest known value, for the row that `is_newest`. #}
{% macro newest_known(key, field) -%}
    last_value({{ field }} ignore nulls) over (partition by {{ key }} order by precedence, line rows unbounded preceding)
{%- endmacro %}

{% macro unknown_airport(code) -%}
    case
        when regexp_full_match({{ code }}, '\d+')
            then 'airport ID ' || {{ code }} || ' is unknown until the BTS Master Coordinate table is loaded'
        else 'airport ' || {{ code }} || ' is unknown until it is added under [airports] in knockon.toml'
    end
{%- endmacro %}
