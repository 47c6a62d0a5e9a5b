"""Inherited delay beside what carriers report, and retiming replayed for the ten largest, beside even padding.

python benchmarks/aircraft.py WORKSPACE FIRST_DAY LAST_DAY
"""

import sys
from pathlib import Path

import polars as pl
from measuring import knockon, print_table, read

# BTS asks for causes only of flights that arrive 15 min late, and they add up to the arrival delay.
REPORTED = """
    select flights.carrier, sum(late_aircraft_delay_min)::double as reported,
        sum(least(coalesce(inherited_delay_min, 0), arrival_delay_min)) filter (arrival_delay_min >= 15) / reported as alike,
        sum(inherited_delay_min) / reported as everything
    from marts.flights left join marts.turnarounds using (flight_id)
    where flights.carrier in ('AA', 'CO', 'DL', 'UA', 'US', 'WN') group by 1 having reported > 0 order by 1
"""
LARGEST = "select carrier from marts.flights where flight_date between '{}' and '{}' group by 1 order by count(*) desc limit 10"
GAINS = "from latest.retiming_gains where carrier = '{}' order by replayed_on desc, budget_min"


def main(workspace: Path, first: str, last: str) -> None:
    reported = read(workspace, REPORTED).select("carrier", pl.col("alike", "everything").round(2))
    print_table(("Carrier", "Inherited over reported, counted as BTS does", "With all flights"), reported.rows())
    rows = []
    for carrier in read(workspace, LARGEST.format(first, last))["carrier"]:
        cost = knockon(workspace, "retime", "--carrier", carrier, "--from", first, "--to", last)
        gains = read(workspace, GAINS.format(carrier))
        none, two, drawn, _ = gains.filter(pl.col("budget_min").is_in([0.0, 2.0])).to_dicts()
        cuts = (none["inherited_cut"], two["inherited_cut"], two["even_padding_cut"], drawn["inherited_cut"])
        rows.append(
            (carrier, *(100 * cut for cut in cuts), none["on_time_points"], two["on_time_points"], cost.seconds)
        )
    rows.append(("Mean", *(sum(column) / len(column) for column in list(zip(*rows, strict=True))[1:])))
    print_table(
        (
            "Carrier",
            "Cut in %, no extra time",
            "2 min a flight",
            "Even padding",
            "Drawn, no extra time",
            "On-time points",
            "With 2 min",
            "Seconds",
        ),
        [(name, *(f"{value:.1f}" for value in values)) for name, *values in rows],
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:4])
