-- A flight waits for the aircraft's previous leg in the schedule until that is known to be cancelled, and then for
-- the last one that was not. Every earlier leg was due by then, so no cancellation is used before it was known.
with legs as (
    select
        flight_id,
        lag(flight_id) over rotation as planned_flight_id,
        lag(case when cancelled_at_utc <= scheduled_departure_utc then scheduled_departure_utc end) over rotation as dropped_utc,
        lag(case when coalesce(cancelled_at_utc > scheduled_departure_utc, true) then flight_id end ignore nulls) over rotation
            as flown_flight_id
    from {{ ref('known_flights') }}
    where tail_number is not null and scheduled_departure_utc is not null
    window rotation as (partition by tail_number order by scheduled_departure_utc, flight_id)
),

links as (
    select
        flight_id,
        unnest([planned_flight_id, flown_flight_id]) as previous_flight_id,
        unnest([null, dropped_utc]) as valid_from_utc,
        unnest([dropped_utc, null]) as valid_until_utc,
        unnest([true, dropped_utc is not null]) as is_link
    from legs
    where planned_flight_id is not null
)

select * exclude (is_link) from links
where is_link
