-- Each flight's delay, taken apart so that it can be put together again on another schedule.
select
    flights.flight_id,
    flights.flight_date,
    flights.carrier,
    flights.flight_number,
    flights.tail_number,
    flights.origin,
    flights.dest,
    flights.status,
    flights.scheduled_departure_local,
    flights.scheduled_departure_utc,
    flights.scheduled_arrival_utc,
    turns.inbound_flight_id,
    turns.scheduled_ground_min,
    turns.needed_ground_min,
    turns.slack_min,
    turns.inherited_delay_min,
    case
        when turns.inherited_delay_min > 0 then turns.inherited_delay_min
        when turns.inherited_delay_min = 0
            then least(turns.inbound_delay_min - least(turns.scheduled_ground_min, 0) - turns.slack_min, 0)
    end as aircraft_ready_min,
    -- Only an aircraft that is well late shows how much a quick turn can make up.
    case
        when turns.scheduled_ground_min >= 0 and turns.inbound_delay_min >= turns.slack_min + 15
            then turns.inbound_delay_min - turns.slack_min - turns.inherited_delay_min
    end as made_up_min,
    coalesce(flights.arrival_delay_min, flights.arrival_lateness_min) - coalesce(turns.inherited_delay_min, 0) as own_arrival_min
from {{ ref('known_flights') }} as flights
left join {{ ref('turnarounds') }} as turns on flights.flight_id = turns.flight_id
where flights.scheduled_departure_utc is not null
