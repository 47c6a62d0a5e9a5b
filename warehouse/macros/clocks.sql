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

{# When a leg will reach its gate, by what is known `now`. Until it leaves, it can do so at `earliest` or later. #}
{% macro expected_gate_in(leg, now, earliest='null') -%}
    case
        when {{ leg }}_gate_in <= {{ now }} then {{ leg }}_gate_in
        when {{ leg }}_gate_out <= {{ now }} then greatest({{ leg }}_gate_out + {{ leg }}_block, {{ now }})
        else greatest({{ leg }}_due, {{ now }}, {{ earliest }}) + {{ leg }}_block
    end
{%- endmacro %}

{# The columns that expected_gate_in reads, from a relation of flights named like the leg. #}
{% macro leg_times(leg) -%}
    {{ minutes_since_1970(leg ~ '.scheduled_departure_utc') }} as {{ leg }}_due,
    {{ minutes_since_1970(leg ~ '.gate_out_utc') }} as {{ leg }}_gate_out,
    {{ minutes_since_1970(leg ~ '.gate_in_utc') }} as {{ leg }}_gate_in,
    {{ minutes_since_1970(leg ~ '.scheduled_arrival_utc') }} - {{ minutes_since_1970(leg ~ '.scheduled_departure_utc') }} as {{ leg }}_block
{%- endmacro %}
