{# What was known at an instant. Every forecast input is built from these, in training, backtests and live use alike. #}

{# An event is known once it lies before the instant. #}
{% macro is_known(event, instant) -%}
    coalesce({{ event }} < {{ instant }}, false)
{%- endmacro %}

{# The instant as of which the views are read. Null, the default, is all that is loaded. #}
{% macro as_of() -%}
    getvariable('knockon_as_of')::timestamp
{%- endmacro %}

{% macro has_happened(event) -%}
    ({{ as_of() }} is null or {{ is_known(event, as_of()) }})
{%- endmacro %}

{# The present of a row of airport_freshness. #}
{% macro present_at() -%}
    case when {{ as_of() }} is null then known_at_utc else least({{ as_of() }}, current_until_utc) end
{%- endmacro %}

{# A flight this far past due is no longer merely late. #}
{% macro too_old_min() -%}
    720
{%- endmacro %}

{% macro too_old_at(due) -%}
    ({{ due }} + interval {{ too_old_min() }} minute)
{%- endmacro %}

{# An aircraft without a take-off on record would otherwise taxi for ever. #}
{% macro longest_taxi_at(pushback) -%}
    ({{ pushback }} + interval 3 hour)
{%- endmacro %}

{# Some files say only that a flight was not late. Here and below, `of` is a prefix for the columns, as in `inbound.`. #}
{% macro gate_time(event, of='') -%}
    coalesce(
        {{ of }}{{ 'gate_out_utc' if event == 'departure' else 'gate_in_utc' }},
        case when {{ of }}{{ event }}_lateness_min = 0 then {{ of }}scheduled_{{ event }}_utc end
    )
{%- endmacro %}

{# When a flight is known not to be coming: it is cancelled, it is diverted, or it has waited too long to leave. #}
{% macro lost_at(of='') -%}
    least(
        {{ of }}cancelled_at_utc,
        {{ of }}diverted_at_utc,
        case
            when not {{ is_known(
                'least(' ~ gate_time('departure', of) ~ ', ' ~ of ~ 'gate_in_utc)',
                too_old_at(of ~ 'scheduled_departure_utc')
            ) }} then {{ too_old_at(of ~ 'scheduled_departure_utc') }}
        end
    )
{%- endmacro %}

{# When a flight stops being awaited at one end. From its scheduled time until then it is overdue, whatever follows. #}
{% macro awaited_until(event, of='') -%}
    least(
        {{ gate_time(event, of) }},
        {{ lost_at(of) }},
        {{ too_old_at(of ~ 'scheduled_' ~ event ~ '_utc') }},
        {% if event == 'departure' %}
            {{ of }}gate_in_utc
        {% else %}
            case when not {{ of }}reports_arrival then {{ of }}scheduled_departure_utc end
        {% endif %}
    )
{%- endmacro %}

{# Whether the record has yet to say what became of a flight at one end. #}
{% macro is_unfinished(event, of='') -%}
    {%- if event == 'departure' -%}
        ({{ of }}status = 'scheduled')
    {%- else -%}
        ({{ of }}status in ('scheduled', 'departed') and {{ of }}reports_arrival is not false)
    {%- endif -%}
{%- endmacro %}

{# The columns that expected_gate_in reads, in minutes, from a relation of flights named like the leg. #}
{% macro leg_times(leg) -%}
    {{ minutes_since_1970(leg ~ '.scheduled_departure_utc') }} as {{ leg }}_due,
    {{ minutes_since_1970(gate_time('departure', leg ~ '.')) }} as {{ leg }}_gate_out,
    {{ minutes_since_1970(gate_time('arrival', leg ~ '.')) }} as {{ leg }}_gate_in,
    {{ minutes_since_1970(lost_at(leg ~ '.')) }} as {{ leg }}_lost,
    {{ minutes_since_1970(awaited_until('arrival', leg ~ '.')) }} as {{ leg }}_awaited,
    {{ minutes_since_1970(leg ~ '.scheduled_arrival_utc') }} - {{ minutes_since_1970(leg ~ '.scheduled_departure_utc') }} as {{ leg }}_block
{%- endmacro %}

{# When a leg will reach its gate, by what is known `now`; null if it will not. It can leave at `earliest` or later. #}
{% macro expected_gate_in(leg, now, earliest='null') -%}
    case
        when {{ leg }}_gate_in < {{ now }} then {{ leg }}_gate_in
        when {{ leg }}_lost < {{ now }} then null
        when {{ leg }}_gate_out < {{ now }} then greatest({{ leg }}_gate_out + {{ leg }}_block, least({{ now }}, {{ leg }}_awaited))
        else greatest({{ leg }}_due, {{ now }}, {{ earliest }}) + {{ leg }}_block
    end
{%- endmacro %}

{# Whether a row of aircraft_links holds by what is known `now`, in minutes. #}
{% macro link_holds(from_minute, until_minute, now) -%}
    coalesce({{ from_minute }} < {{ now }}, true) and not {{ is_known(until_minute, now) }}
{%- endmacro %}
