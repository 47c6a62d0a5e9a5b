-- Every window is by airport, so a filter on one reads only its movements.
with movements as not materialized (
    select
        movements.*,
        flights.dest,
        movements.direction = 'departure' and movements.has_moved as is_pushback,
        coalesce(is_pushback and movements.taxiing_until_utc > movements.block_utc, false) as is_ever_taxiing
    from {{ ref('movements') }} as movements
    left join {{ ref('known_flights') }} as flights
        on movements.movement_id = flights.flight_id and movements.airport = flights.origin
),

events as (
    select
        *,
        unnest(['block', 'not taxiing']) as event,
        epoch(unnest([block_utc, case when is_ever_taxiing then taxiing_until_utc end]))::bigint as event_s
    from movements
    where has_moved
),

counted as (
    select
        *,
        case when event = 'block' then is_ever_taxiing::integer else -1 end as queue_change,
        (event = 'block' and is_pushback)::integer as pushbacks,
        (event = 'block' and direction = 'arrival')::integer as arrivals,
        case when event = 'not taxiing' and taxiing_until_utc = runway_utc then taxi_min end as take_off_taxi_min
    from events
    where event_s is not null
),

-- A flight sees only what happened before its own pushback. Frames that end at `1 preceding` are several times slower.
seen as (
    select
        *,
        coalesce(sum(queue_change) over so_far, 0)::integer as queue,
        (event_s - sum(queue_change * epoch(block_utc)::bigint) over so_far / nullif(queue, 0)) / 60 as queue_elapsed_min,
        coalesce(
            sum(queue_change) over (
                partition by airport, runway order by event_s range between unbounded preceding and current row exclude group
            ),
            0
        )::integer as runway_queue,
        {% for minutes in [5, 15, 60] %}
            coalesce(sum(pushbacks) over last_{{ minutes }}, 0)::integer as pushbacks_in_{{ minutes }}_min,
        {% endfor %}
        {% for minutes in [15, 60] %}
            (count(take_off_taxi_min) over last_{{ minutes }})::integer as take_offs_in_{{ minutes }}_min,
            avg(take_off_taxi_min) over last_{{ minutes }} as taxi_in_{{ minutes }}_min,
        {% endfor %}
        coalesce(sum(arrivals) over last_15, 0)::integer as arrivals_in_15_min,
        avg(take_off_taxi_min) over last_1440 as day_taxi_min,
        avg(take_off_taxi_min) over (
            partition by airport, carrier, stand_group
            order by event_s range between 10800 preceding and current row exclude group
        ) as carrier_taxi_min,
        avg(take_off_taxi_min) over (
            partition by airport, dest order by event_s range between 10800 preceding and current row exclude group
        ) as dest_taxi_min
    from counted
    window
        {% for minutes in [5, 15, 60, 1440] %}
            last_{{ minutes }} as (
                partition by airport order by event_s range between {{ 60 * minutes }} preceding and current row exclude group
            ),
        {% endfor %}
        so_far as (partition by airport order by event_s range between unbounded preceding and current row exclude group)
)

select
    seen.movement_id,
    seen.airport,
    seen.flight,
    seen.carrier,
    seen.dest,
    coalesce(seen.stand, 'all') as stand,
    coalesce(seen.stand_group, 'all') as stand_group,
    coalesce(seen.runway, 'all') as runway,
    seen.aircraft_category,
    seen.is_restricted,
    seen.block_utc as pushback_utc,
    {{ to_local('seen.block_utc', 'airports.timezone') }} as pushback_local,
    seen.lateness_min,
    seen.queue,
    seen.queue_elapsed_min,
    seen.runway_queue,
    {% for name in [
        'pushbacks_in_5', 'pushbacks_in_15', 'pushbacks_in_60', 'take_offs_in_15', 'take_offs_in_60', 'arrivals_in_15'
    ] %}
        seen.{{ name }}_min,
    {% endfor %}
    seen.taxi_in_15_min as quarter_hour_taxi_min,
    seen.taxi_in_60_min as hour_taxi_min,
    seen.day_taxi_min,
    seen.carrier_taxi_min,
    seen.dest_taxi_min,
    weather.atmap_score,
    seen.is_taxiing,
    seen.taxi_min as taxi_out_min
from seen
inner join {{ ref('airports') }} as airports on seen.airport = airports.airport
left join {{ ref('airport_weather') }} as weather
    on seen.airport = weather.airport and weather.hour_utc = {{ floor_to('seen.block_utc - interval 1 hour', 60) }}
where seen.event = 'block' and seen.is_pushback
