{# Flight times are worked out as whole minutes since 1970, which is several times faster than interval arithmetic. #}

{% macro minutes_since_1970(instant) -%}
    (epoch_us({{ instant }}) // 60000000)::integer
{%- endmacro %}

{% macro instant(minutes) -%}
    make_timestamp(({{ minutes }})::bigint * 60000000)
{%- endmacro %}

{# Neither conversion depends on the session's time zone. #}
{% macro to_utc(local, zone) -%}
    make_timestamp(epoch_us(timezone({{ zone }}, {{ local }})))
{%- endmacro %}

{% macro to_local(utc, zone) -%}
    timezone({{ zone }}, to_timestamp(epoch({{ utc }})))
{%- endmacro %}

{# A clock reading at a flight's origin or dest, in UTC. Only days near a clock change need the slow lookup. #}
{% macro clock_to_utc(side, clock) -%}
    coalesce(
        midnight + {{ clock }} - {{ side }}_offset,
        {{ minutes_since_1970(to_utc(instant('midnight + ' ~ clock), side ~ '_zone')) }}
    )
{%- endmacro %}

{# The whole days, in minutes, nearest to a difference. #}
{% macro whole_days(minutes) -%}
    (1440 * (({{ minutes }} + 720 + 1440000) // 1440) - 1440000)
{%- endmacro %}

{# A difference between two clocks, moved by whole days into [earliest, earliest + 1440). #}
{% macro wrapped(minutes, earliest=0) -%}
    (({{ minutes }} - ({{ earliest }}) + 1440000) % 1440 + ({{ earliest }}))
{%- endmacro %}

{% macro floor_to(instant, slot_min) -%}
    make_timestamp(epoch_us({{ instant }}) - epoch_us({{ instant }}) % ({{ slot_min }}::bigint * 60000000))
{%- endmacro %}

{# DuckDB's `least` and `greatest` pass over a null, which would turn an unknown value into the bound. #}
{% macro bounded(value, low, high) -%}
    case when ({{ value }}) > {{ high }} then {{ high }} when ({{ value }}) < {{ low }} then {{ low }} else ({{ value }}) end
{%- endmacro %}

{% macro month_of(day) -%}
    date_trunc('month', {{ day }})::date
{%- endmacro %}
