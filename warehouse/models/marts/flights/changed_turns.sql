{{ config(schema='knockon_working') }}

-- A turn depends on flights from five days before it to two after. Only those that can teach or pass on delay are kept.
with turns as (
    {{ turns_among(ref('flights'), near_changes('flight_date', ['flights'], 17, 56)) }}
)

select * exclude (tail_number) from turns
where departure_lateness_min > 0 or inbound_delay_min >= scheduled_ground_min - 20
