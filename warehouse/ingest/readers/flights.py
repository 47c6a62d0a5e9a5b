"""Flight tables: every BTS layout, nycflights13, Kaggle's, and any other with a schedule and actual times."""

import re
from dataclasses import replace
from functools import cache, partial
from typing import Any

import polars as pl

from knockon.warehouse.ingest.readers import cells
from knockon.warehouse.ingest.readers.doubts import ACTUAL_CLOCK, MINUTES, without_doubted
from knockon.warehouse.ingest.readers.layout import (
    CLOCK,
    CODE,
    DAY,
    FLAG,
    KNOWN_AT_COLUMN,
    NUMBER,
    STATUS_COLUMN,
    TEXT,
    TIME,
    WHOLE,
    Column,
    Grain,
    Header,
    Layout,
    Mart,
    Parser,
    Source,
    date_from_parts,
    dotted,
    is_in_the_future,
)
from knockon.warehouse.store.workspace import PROJECT

_SCHEDULED_FOR = {"departure": "scheduled_departure", "arrival": "scheduled_arrival"}
_TIMES = ("scheduled_departure", "departure", "wheels_off", "wheels_on", "scheduled_arrival", "arrival")
_ESTIMATES = ("estimated_departure", "estimated_arrival")
_ORIGIN = "coalesce(origin, origin_id::varchar)"
_NAME = (
    "flight_date, coalesce(carrier, marketing_carrier), coalesce(flight_number, marketing_flight_number),"
    f" {_ORIGIN}, coalesce(dest, dest_id::varchar)"
)
_DEPARTURES_THAT_SHOW_A_COLUMN_IS_UNUSED = 500
_SAID_BETTER_BY = {
    **dict.fromkeys(("year", "month", "day"), "flight_date"),
    "departure_lateness": "departure_delay",
    "arrival_lateness": "arrival_delay",
    "wheels_off": "taxi_out",
    "wheels_on": "taxi_in",
}
# By the header of the scheduled departure: the zone of all of a publisher's times. Both write the day first.
_PUBLISHERS_ZONES = {"partidaprevista": "America/Sao_Paulo", "filedoffblocktime": "UTC"}
_DESIGNATOR = re.compile(r"([A-Z]{2,3}|[A-Z]\d|\d[A-Z](?=\d))?[ -]?(\d{1,5})([A-Z]{0,2})")


def _designator(cell: str, spelling: cells.Spelling) -> dict[str, Any]:
    """`1545`, or `UA1545` with its carrier."""
    if match := _DESIGNATOR.fullmatch(cells.code(cell, spelling)):
        return {"carrier": match[1], "number": int(match[2]), "digits": int(re.findall(r"\d+", match[0])[-1])}
    number = cells.whole(cell, spelling)
    if number < 0:
        raise ValueError("is no flight number")
    return {"carrier": None, "number": number, "digits": number}


def _estimate(parser: Parser, cell: str, spelling: cells.Spelling) -> Any:
    """Feeds write words such as `TBA` there, which are no reason to set a flight aside."""
    try:
        if parser is CLOCK and not cells.is_clock(cell) and (time := cells.moment(cell, spelling)).tzinfo is None:
            return 60 * time.hour + time.minute  # Its day follows from the schedule.
        return parser.parse(cell, spelling)
    except ValueError:
        return None


@cache
def _iata_codes() -> dict[str, str]:
    return dict(pl.read_csv((PROJECT / "warehouse/seeds/carrier_codes.csv").read_bytes(), infer_schema=False).rows())


def _flight_number() -> pl.Expr:
    """`Z2956` is flight 956 of Z2, unless the row names another carrier."""
    flight, carrier = pl.col("flight_number").struct, pl.col("carrier")
    is_anothers = (carrier.str.len_chars() <= 3) & (carrier.replace(_iata_codes()) != flight["carrier"])
    return pl.when(is_anothers & (flight["digits"] < 10_000)).then(flight["digits"]).otherwise(flight["number"])


_FLIGHT = Parser(_designator, pl.Struct({"carrier": pl.String, "number": pl.Int32, "digits": pl.Int32}))


class FlightTable(Layout):
    label = "a flight table"
    source = Source(
        "flights",
        "flights",
        Grain(
            key=f"{_NAME}, scheduled_departure",
            name=f"{_NAME}, case when coalesce(flight_number, marketing_flight_number) is null then scheduled_departure end",
            subject=f"coalesce(carrier, marketing_carrier), {_ORIGIN}",
            time="flight_date + to_minutes(coalesce(scheduled_departure, 0))",
            day="flight_date",
            place=_ORIGIN,
            progress="""case
            when is_cancelled or is_diverted then 2
            when coalesce(arrival, arrival_delay, arrival_lateness, actual_elapsed) is not null then 2
            when coalesce(departure, departure_delay, departure_lateness) is not null then 1 else 0 end""",
            has_event="coalesce(departure, departure_delay, departure_lateness, arrival, arrival_delay) is not null",
            facts="tail_number, scheduled_arrival, departure, departure_delay, taxi_out, wheels_off, arrival, arrival_delay",
            is_timed_by_dbt=True,
        ),
        Mart(
            "flights",
            "flight_id",
            "flight_date",
            "flight_date, origin, dest, coalesce(flight_number, 0)",
            statuses=("scheduled", "departed", "arrived", "cancelled", "diverted"),
        ),
        is_daily=True,
    )

    mapping_kind = "flights"

    columns = {
        "flight_date": Column(DAY, "FlightDate FL_DATE date departure_date 日期 航班日期", "DATOP day_of_operation"),
        "year": Column(WHOLE, "year"),
        "month": Column(WHOLE, "month"),
        "day": Column(WHOLE, "DayofMonth day"),
        "carrier": Column(
            CODE,
            "Reporting_Airline Operating_Airline OP_UNIQUE_CARRIER UniqueCarrier IATA_CODE_Reporting_Airline "
            "IATA_Code_Operating_Airline OP_CARRIER carrier Carrier_Code AIRLINE_CODE airline 航空公司 "
            "ICAO_Empresa_Aérea Sigla_ICAO_Empresa_Aérea AC_Operator",
            "operator",
        ),
        "marketing_carrier": Column(
            CODE, "Marketing_Airline_Network MKT_UNIQUE_CARRIER IATA_Code_Marketing_Airline MKT_CARRIER"
        ),
        "flight_number": Column(
            _FLIGHT,
            "Flight_Number_Reporting_Airline Flight_Number_Operating_Airline OP_CARRIER_FL_NUM FL_NUM FlightNum "
            "flight_number FL_NUMBER flight_no flight 航班号 Número_Voo",
            "FLTID callsign flt number",
        ),
        "marketing_flight_number": Column(WHOLE, "Flight_Number_Marketing_Airline MKT_CARRIER_FL_NUM"),
        "tail_number": Column(
            CODE, "Tail_Number TAIL_NUM registration 飞机号 机号 AC_Registration", "tail REG AC aircraft"
        ),
        "origin": Column(
            CODE,
            "origin ORIGIN_AIRPORT departure_airport 出发机场 起飞机场 ADEP ICAO_Aeródromo_Origem Sigla_ICAO_Aeroporto_Origem",
            "from DEPSTN",
        ),
        "origin_id": Column(WHOLE, "OriginAirportID"),
        "dest": Column(
            CODE,
            "dest DESTINATION_AIRPORT destination arrival_airport 到达机场 目的机场 "
            "ADES ICAO_Aeródromo_Destino Sigla_ICAO_Aeroporto_Destino",
            "to ARRSTN",
        ),
        "dest_id": Column(WHOLE, "DestAirportID"),
        "scheduled_departure": Column(
            CLOCK,
            "CRSDepTime sched_dep_time scheduled_departure scheduled_departure_time 计划出发 计划起飞时间 "
            "Partida_Prevista FILED_OFF_BLOCK_TIME",
            "STD SOBT",
        ),
        "departure": Column(
            CLOCK,
            "DepTime DEPARTURE_TIME actual_departure actual_departure_time 实际出发 实际起飞时间 "
            "Partida_Real ACTUAL_OFF_BLOCK_TIME",
            "ATD AOBT gate_out off_block out",
        ),
        "wheels_off": Column(CLOCK, "WheelsOff Wheels-off_time", "ATOT take_off off"),
        "wheels_on": Column(CLOCK, "WheelsOn Wheels-on_time", "ALDT landing on"),
        "scheduled_arrival": Column(
            CLOCK,
            "CRSArrTime sched_arr_time scheduled_arrival scheduled_arrival_time 计划到达 计划到达时间 "
            "Chegada_Prevista FILED_ARRIVAL_TIME",
            "STA SIBT",
        ),
        "arrival": Column(
            CLOCK,
            "ArrTime ARRIVAL_TIME actual_arrival actual_arrival_time 实际到达 实际到达时间 "
            "Chegada_Real ACTUAL_ARRIVAL_TIME",
            "ATA AIBT gate_in in_block in",
        ),
        "estimated_departure": Column(
            CLOCK, "estimated_departure estimated_departure_time estimated_departure_utc EST_DEP_TIME ETD 预计起飞时间"
        ),
        "estimated_arrival": Column(
            CLOCK, "estimated_arrival estimated_arrival_time estimated_arrival_utc EST_ARR_TIME ETA 预计到达时间"
        ),
        "status": STATUS_COLUMN,
        "known_at": KNOWN_AT_COLUMN,
        "departure_delay": Column(MINUTES, "DepDelay DEPARTURE_DELAY departure_delay_min"),
        "departure_lateness": Column(MINUTES, "DepDelayMinutes DEP_DELAY_NEW"),
        "arrival_delay": Column(MINUTES, "ArrDelay ARRIVAL_DELAY arrival_delay_min"),
        "arrival_lateness": Column(MINUTES, "ArrDelayMinutes ARR_DELAY_NEW"),
        "taxi_out": Column(MINUTES, "TaxiOut Taxi-Out_time(Minutes) taxi_out_min"),
        "taxi_in": Column(MINUTES, "TaxiIn Taxi-In_time(Minutes) taxi_in_min"),
        "scheduled_elapsed": Column(MINUTES, "CRSElapsedTime SCHEDULED_TIME Scheduled_elapsed_time(Minutes)"),
        "actual_elapsed": Column(MINUTES, "ActualElapsedTime ELAPSED_TIME Actual_elapsed_time(Minutes)"),
        "distance": Column(WHOLE, "distance distance_mi"),
        "is_cancelled": Column(FLAG, "cancelled canceled is_cancelled 是否取消"),
        "cancellation_code": Column(CODE, "CancellationCode CANCELLATION_REASON"),
        "is_diverted": Column(FLAG, "diverted is_diverted"),
        "carrier_delay": Column(MINUTES, "CarrierDelay AIRLINE_DELAY Delay_Carrier DELAY_DUE_CARRIER"),
        "weather_delay": Column(MINUTES, "WeatherDelay Delay_Weather DELAY_DUE_WEATHER"),
        "nas_delay": Column(MINUTES, "NASDelay AIR_SYSTEM_DELAY Delay_National_Aviation_System DELAY_DUE_NAS"),
        "security_delay": Column(MINUTES, "SecurityDelay Delay_Security DELAY_DUE_SECURITY"),
        "late_aircraft_delay": Column(MINUTES, "LateAircraftDelay Delay_Late_Aircraft_Arrival DELAY_DUE_LATE_AIRCRAFT"),
    }

    @classmethod
    def resembles(cls, found: set[str]) -> bool:
        telling = found - {"flight_date", "year", "month", "day", "status", "known_at", *_ESTIMATES}
        return len(telling) >= 3 or found >= {"origin", "dest"}

    def __init__(self, header: Header) -> None:
        if zone := _PUBLISHERS_ZONES.get(header.key("scheduled_departure")):
            hints = header.hints
            usual = {"timezone": hints.timezone or zone, "date_order": hints.date_order or "day-first"}
            header = replace(header, hints=hints.model_copy(update=usual))
        super().__init__(header)
        title = re.search(r"Origin Airport:.*\((\w{3})\)", header.titles, re.IGNORECASE)
        self._origin = title[1].upper() if title else header.hints.airport
        self._codes = header.mapping.codes if header.mapping else {}
        sample = header.values("scheduled_departure")
        self._is_dotted = cells.has_dotted_clocks([value for name in _TIMES for value in header.values(name)])
        self._is_dated = sum(not cells.is_clock(cells.with_colons(value)) for value in sample) > len(sample) / 2
        self._has_departures = header.has_any("departure", "departure_delay", "departure_lateness")
        self._has_arrivals = header.has_any("arrival", "arrival_delay", "arrival_lateness", "actual_elapsed")
        self.require(
            # A feed of changes can have no rows to show that its times have dates.
            date=self._is_dated
            or not any(map(any, header.sample))
            or header.has("flight_date")
            or header.has("year", "month", "day"),
            origin=header.has_any("origin", "origin_id") or self._origin is not None,
            destination=header.has_any("dest", "dest_id"),
            scheduled_departure=header.has("scheduled_departure") or header.has("departure", "departure_delay"),
            # A schedule has no outcomes at all.
            departure_time_or_delay=self._has_departures or not (self._has_arrivals or header.has("is_cancelled")),
        )

    def positions(self) -> dict[str, int]:
        # A full BTS file says several things twice. Its flags mark it as one; other files need all that they have.
        repeats = {
            name for name, better in _SAID_BETTER_BY.items() if self.header.has(better, "is_cancelled", "is_diverted")
        }
        return {name: index for name, index in self.header.positions.items() if name not in repeats}

    def parser(self, column: str) -> Parser:
        if column not in self.columns:  # One of the user's own.
            return NUMBER if column.startswith("carried_amount_") else TEXT
        if column not in _TIMES + _ESTIMATES:
            return super().parser(column)
        parser = TIME if self._is_dated else CLOCK
        if column in _ESTIMATES:
            parser = replace(parser, parse=partial(_estimate, parser))
        elif parser is CLOCK and not column.startswith("scheduled"):
            parser = ACTUAL_CLOCK
        parser = dotted(parser) if self._is_dotted else parser
        if column not in _SCHEDULED_FOR or not self._codes:
            return parser

        def coded(cell: str, spelling: cells.Spelling) -> dict[str, Any]:
            meaning = self._codes.get(cell) or self._codes.get(cells.code(cell, spelling))
            return {"meaning": meaning, "value": None if meaning else parser.parse(cell, spelling)}

        return replace(parser, parse=coded, dtype=pl.Struct({"meaning": pl.String, "value": parser.dtype}))

    def needed(self) -> dict[str, pl.Expr]:
        return {
            "scheduled departure": pl.when(pl.col("has_schedule")).then(True),
            "valid date": pl.col("flight_date"),
            "origin": pl.when(pl.col("origin").is_not_null() | pl.col("origin_id").is_not_null()).then(True),
            "destination": pl.when(pl.col("dest").is_not_null() | pl.col("dest_id").is_not_null()).then(True),
        }

    def faults(self) -> dict[str, pl.Expr]:
        has_flown = _has("departure", "departure_delay", "departure_lateness", "arrival", "arrival_delay")
        return {"flew in the future": is_in_the_future(self.header, pl.col("flight_date")) & has_flown}

    def doubt(self, rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame | None]:
        return without_doubted(rows.drop("has_schedule"), self._is_dated)

    def shown(self, rows: pl.DataFrame) -> pl.DataFrame:
        midnight = pl.col("flight_date").cast(pl.Datetime("us"))
        form = "%d %b %H:%M" if self._is_dated else "%H:%M"
        times = ((midnight + pl.duration(minutes=name)).dt.strftime(form).alias(name) for name in _TIMES + _ESTIMATES)
        zone = pl.col("clock_zone").fill_null("each airport's own")
        return rows.with_columns(*times, zone).drop("^(reports_.*|implies_.*|is_dated|is_.*_doubted)$")

    def finish(self, rows: pl.DataFrame) -> pl.DataFrame:
        header = self.header
        if not header.has("flight_date"):
            rows = rows.with_columns(flight_date=date_from_parts())
        rows = self._with_reporting(self._with_outcomes(rows))
        if not header.has_any("origin", "origin_id"):
            rows = rows.with_columns(origin=pl.lit(self._origin))
        flight, carrier = pl.col("flight_number").struct, pl.col("carrier")
        names_carriers = rows.select(flight["carrier"].is_not_null().any()).item()
        rows = rows.with_columns(
            # EUROCONTROL writes ZZZ for an operator that it does not name.
            carrier=pl.coalesce(pl.when(carrier != "ZZZ").then(carrier), flight["carrier"]),
            flight_number=_flight_number() if names_carriers else flight["number"],
            has_schedule=pl.col("scheduled_departure").is_not_null() | (not self._is_dated),
            # BTS clocks are local by definition, whatever zone was named for the other files of a load.
            clock_zone=pl.lit(header.hints.timezone if self._is_dated or header.mapping else None, pl.String),
            is_dated=pl.lit(self._is_dated),
        )
        return (_as_minutes(rows) if self._is_dated else rows).drop("year", "month", "day", "status")

    def _with_outcomes(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Flag the cancellations and diversions that a file marks in some other way than by a flag."""
        header, status = self.header, pl.col("status")
        rows = rows.with_columns(
            is_cancelled=pl.coalesce("is_cancelled", status == "cancelled"),
            is_diverted=pl.coalesce("is_diverted", status == "diverted"),
        )
        if self._codes:
            meanings = [pl.col(name).struct["meaning"] for name in _SCHEDULED_FOR]
            is_cancelled = pl.any_horizontal(meaning.eq_missing("cancelled") for meaning in meanings)
            return rows.with_columns(
                *(
                    pl.when(meaning == "on_time").then(scheduled).otherwise(pl.col(name).struct["value"]).alias(name)
                    for meaning, (name, scheduled) in zip(meanings, _SCHEDULED_FOR.items(), strict=True)
                ),
                is_cancelled=is_cancelled | pl.col("is_cancelled").fill_null(False),
            )
        if header.has("is_cancelled", "is_diverted"):
            return rows
        is_cancelled, is_diverted = pl.col("cancellation_code").is_not_null(), pl.lit(False)
        # A diverted flight may still have an arrival clock, but never an arrival delay.
        if measures := [name for name in ("arrival_delay", "arrival_lateness", "actual_elapsed") if header.has(name)]:
            is_diverted = _has("arrival") & ~_has(*measures)
        if header.has("actual_elapsed", "wheels_off") and not self._is_dated:
            # Detailed Statistics writes zeros for what never happened.
            never_landed = pl.col("actual_elapsed").eq_missing(0)
            never_left = pl.all_horizontal(pl.col("actual_elapsed", "wheels_off", "departure").eq_missing(0))
            rows = rows.with_columns(
                pl.when(~never_left).then(pl.col("departure", "departure_delay", "wheels_off", "taxi_out")),
                pl.col("actual_elapsed").replace(0, None),
                is_cancelled=pl.coalesce("is_cancelled", pl.when(never_left).then(True)),
                is_diverted=pl.coalesce("is_diverted", pl.when(never_landed & ~never_left).then(True)),
            )
        elif not (self._is_dated or header.has("is_cancelled")):
            # With fewer statistics, only a punctual departure at 00:00 shows it. BTS writes a true midnight as 24:00.
            is_punctual = (
                pl.col("departure_delay").eq_missing(0)
                if header.has("departure_delay")
                else pl.lit(header.key("carrier") == "carriercode")
            )
            is_due_then = pl.col("scheduled_departure") % cells.MINUTES_A_DAY == 0
            never_left = (pl.col("departure").eq_missing(0) & is_punctual & ~is_due_then).fill_null(False)
            rows = rows.with_columns(
                pl.when(~never_left).then(
                    pl.col("departure", "departure_delay", "wheels_off", "taxi_out", "actual_elapsed")
                ),
                is_cancelled=pl.coalesce("is_cancelled", pl.when(never_left).then(True)),
            )
        marks = {"is_cancelled": is_cancelled, "is_diverted": is_diverted}
        return rows.with_columns(
            pl.coalesce(name, pl.when(mark).then(True)) for name, mark in marks.items() if not header.has(name)
        )

    def _with_reporting(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Note what a missing time can mean in this file. dbt decides, as that takes the flight's age."""
        header = self.header
        if not self._has_departures:
            return rows
        has_few = (
            _has("departure", "departure_delay", "departure_lateness").sum() < _DEPARTURES_THAT_SHOW_A_COLUMN_IS_UNUSED
        )
        arrives = pl.lit(self._has_arrivals) & (
            has_few | _has("arrival", "arrival_delay", "arrival_lateness", "actual_elapsed").any()
        )
        is_silent = pl.col("status").is_null() & (not self._codes)
        return rows.with_columns(
            reports_take_off=pl.lit(header.has_any("taxi_out", "wheels_off"))
            & (has_few | _has("taxi_out", "wheels_off").any()),
            reports_arrival=arrives,
            implies_cancellation=is_silent & (not header.has("is_cancelled")),
            implies_diversion=is_silent & arrives & (not header.has("is_diverted")),
        )


def _has(*columns: str) -> pl.Expr:
    return pl.any_horizontal(pl.col(columns).is_not_null())


def _as_minutes(rows: pl.DataFrame) -> pl.DataFrame:
    """Turn dates with times into minutes after the midnight before the scheduled departure."""
    scheduled = pl.col("scheduled_departure").struct

    def is_comparable(name: str) -> pl.Expr:
        """Times of one row that are not on one clock cannot be compared."""
        time = pl.col(name).struct
        return (
            (time["is_utc"] == scheduled["is_utc"]).fill_null(True)
            & time["clock"].is_null()
            & ((time["at"] - scheduled["at"]).dt.total_days().abs() < 14).fill_null(True)
        )

    midnight = pl.when(pl.all_horizontal(map(is_comparable, _TIMES))).then(scheduled["at"].dt.truncate("1d"))
    return rows.with_columns(
        *(
            pl.when(is_comparable(name)).then((pl.col(name).struct["at"] - midnight).dt.total_minutes()).alias(name)
            for name in _TIMES + _ESTIMATES
        ),
        flight_date=midnight.dt.date(),
        clock_zone=pl.when(scheduled["is_utc"]).then(pl.lit("UTC")).otherwise("clock_zone"),
    )
