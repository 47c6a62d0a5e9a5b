"""An airport's own records: its movements, one a row, and its layout."""

import polars as pl

from knockon.warehouse.errors import UnreadableFile
from knockon.warehouse.ingest.readers import cells
from knockon.warehouse.ingest.readers.layout import (
    CODE,
    DAY,
    FLAG,
    KNOWN_AT_COLUMN,
    STATUS_COLUMN,
    TIME,
    Column,
    Grain,
    Header,
    Layout,
    Mart,
    Parser,
    Source,
    dotted,
    is_in_the_future,
)

_DEPARTURE = {"D", "DEP", "DEPARTURE", "OUT", "OUTBOUND", "出", "出港", "离港"}
_ARRIVAL = {"A", "ARR", "ARRIVAL", "IN", "INBOUND", "进", "进港", "到港"}
_FIRST_TIME = "coalesce(scheduled_time, case when is_departure then block_time end, runway_time, block_time)"
_AIRPORT = Column(CODE, "airport APT APT_ICAO 机场")
_STAND = Column(CODE, "stand STND gate parking_stand 机位 停机位")
_RUNWAY = Column(Parser(lambda cell, spelling: _runway(cells.code(cell, spelling)), pl.String), "runway RWY 跑道")


def _runway(name: str) -> str:
    """A spreadsheet turns runway 09 into 9."""
    return "0" + name if name[:1].isdigit() and not name[1:2].isdigit() else name


def _is_departure(cell: str, spelling: cells.Spelling) -> bool:
    if cells.code(cell, spelling) not in _DEPARTURE | _ARRIVAL:
        raise ValueError("is neither a departure nor an arrival")
    return cells.code(cell, spelling) in _DEPARTURE


def _require_airport(header: Header, *columns: str) -> None:
    if not header.has_any(*columns) and header.hints.airport is None:
        raise UnreadableFile("does not name its airport. Add --airport, or a column named airport")


class SurfaceTable(Layout):
    label = "surface movements"
    source = Source(
        "surface",
        "surface movements",
        Grain(
            key=f"airport, is_departure, coalesce(flight, stand), {_FIRST_TIME}",
            subject="airport",
            time=_FIRST_TIME,
            progress="case when is_cancelled then 2 else (block_time is not null)::int + (runway_time is not null)::int end",
            has_event="coalesce(block_time, runway_time) is not null",
            facts="block_time, runway_time, stand, runway",
            is_timed_by_dbt=True,
        ),
        Mart(
            "surface_movements",
            "movement_id",
            "local_date",
            statuses=("scheduled", "taxiing", "departed", "arrived", "cancelled"),
        ),
        "int_surface_rows",
    )

    mapping_kind = "surface"

    columns = {
        "airport": _AIRPORT,
        "origin": Column(CODE, "ADEP"),
        "dest": Column(CODE, "ADES"),
        "date": Column(DAY, "date flight_date 日期 航班日期"),
        "flight": Column(CODE, "flight flight_number flight_no FLTID callsign 航班号"),
        "direction": Column(Parser(_is_departure, pl.Boolean), "direction PHASE movement A/D 进出港 进离港 方向"),
        "aircraft_type": Column(CODE, "aircraft_type ARCTYP TYP type aircraft 机型", "equipment fleet"),
        "category": Column(CODE, "category aircraft_category 机型类别 类别"),
        "stand": _STAND,
        "runway": _RUNWAY,
        "scheduled_time": Column(TIME, "scheduled_time scheduled SCHED_TIME 计划时间"),
        "scheduled_off_block": Column(TIME, "SOBT STD scheduled_off_block_time 计划撤轮挡时间 计划起飞时间"),
        "scheduled_in_block": Column(TIME, "SIBT STA scheduled_in_block_time 计划上轮挡时间 计划落地时间"),
        "block_time": Column(TIME, "BLOCK_TIME 轮挡时间"),
        "off_block": Column(TIME, "AOBT off_block_time off_block 撤轮挡时间 实际撤轮挡时间"),
        "in_block": Column(TIME, "AIBT in_block_time in_block on_block_time 上轮挡时间 挡轮挡时间 实际上轮挡时间"),
        "runway_time": Column(TIME, "MVT_TIME runway_time 起降时间"),
        "take_off": Column(TIME, "ATOT take_off_time take_off 实际起飞时间"),
        "landing": Column(TIME, "ALDT landing_time landing 实际落地时间 实际降落时间"),
        "target_runway_time": Column(TIME, "TTOT CTOT target_take_off_time 目标起飞时间"),
        "is_restricted": Column(FLAG, "restricted is_restricted restricted_flag 是否受限 受限 是否流控"),
        "is_cancelled": Column(FLAG, "cancelled canceled is_cancelled 是否取消"),
        "status": STATUS_COLUMN,
        "known_at": KNOWN_AT_COLUMN,
    }

    @classmethod
    def resembles(cls, found: set[str]) -> bool:
        times = {"block_time", "off_block", "in_block", "runway_time", "take_off", "landing"}
        return len(found & times) >= 2 or bool(found & times and found & {"stand", "runway"})

    def __init__(self, header: Header) -> None:
        super().__init__(header)
        times = [name for name in header.positions if self.columns[name].parser is TIME and name != "known_at"]
        clocks = [value for name in times for value in header.values(name)]
        self._dotted = times if header.has("date") and cells.has_dotted_clocks(clocks) else []
        self.require(
            block_time=header.has_any("block_time", "off_block", "in_block"),
            runway_time=header.has_any("runway_time", "take_off", "landing"),
            date=header.has("date")
            or not any(cells.is_clock(value) for name in times for value in header.values(name)[:1]),
        )
        _require_airport(header, "airport", "origin", "dest")

    def parser(self, column: str) -> Parser:
        return dotted(TIME) if column in self._dotted else super().parser(column)

    def faults(self) -> dict[str, pl.Expr]:
        return {"took place in the future": is_in_the_future(self.header, pl.coalesce("block_time", "runway_time"))}

    def needed(self) -> dict[str, pl.Expr]:
        return {
            "direction, or times of only one movement": pl.col("is_departure"),
            "airport": pl.col("airport"),
            "date and time": pl.coalesce("block_time", "runway_time", "scheduled_time"),
        }

    def finish(self, rows: pl.DataFrame) -> pl.DataFrame:
        def has(*names: str) -> pl.Expr:
            return pl.any_horizontal(pl.col(names).is_not_null())

        leaves, comes = (
            has("off_block", "take_off", "scheduled_off_block"),
            has("in_block", "landing", "scheduled_in_block"),
        )
        in_order = pl.col("runway_time").struct["at"] >= pl.col("block_time").struct["at"]
        rows = rows.with_columns(is_departure=pl.coalesce("direction", pl.when(leaves != comes).then(leaves), in_order))

        def either(departure: str, arrival: str, both: str) -> pl.Expr:
            return pl.coalesce(pl.when("is_departure").then(departure).otherwise(arrival), both)

        rows = rows.with_columns(
            scheduled_time=either("scheduled_off_block", "scheduled_in_block", "scheduled_time"),
            block_time=either("off_block", "in_block", "block_time"),
            runway_time=either("take_off", "landing", "runway_time"),
            airport=pl.coalesce("airport", either("origin", "dest", "airport"), pl.lit(self.header.hints.airport)),
        )
        times = {
            name: pl.col(name).struct for name in ("scheduled_time", "block_time", "runway_time", "target_runway_time")
        }
        # The date belongs to the first time that a row has. Each bare clock is the nearest to that one.
        first_clock = pl.coalesce(time["clock"] for time in times.values()).cast(pl.Int32)
        return rows.select(
            "line",
            "airport",
            "flight",
            "is_departure",
            "aircraft_type",
            "category",
            "stand",
            "runway",
            "is_restricted",
            "known_at",
            pl.coalesce("is_cancelled", pl.col("status") == "cancelled"),
            *(
                pl.coalesce(
                    time["at"],
                    pl.col("date").cast(pl.Datetime("us"))
                    + pl.duration(
                        minutes=first_clock + (time["clock"] - first_clock + 480) % cells.MINUTES_A_DAY - 480
                    ),
                ).alias(name)
                for name, time in times.items()
            ),
            clock_zone=pl.when(pl.any_horizontal(time["is_utc"] for time in times.values()))
            .then(pl.lit("UTC"))
            .otherwise(pl.lit(self.header.hints.timezone, pl.String)),
        )


class LayoutTable(Layout):
    """A row describes a stand, a runway or a home carrier, so these may share one table or each have their own."""

    label = "an airport's layout"
    source = Source(
        "layouts", "layout rows", Grain("airport, stand, runway, home_carrier", "airport"), judged_in="int_layout_rows"
    )

    columns = {
        "airport": _AIRPORT,
        "stand": _STAND,
        "stand_group": Column(CODE, "stand_group group 机位组"),
        "zone": Column(CODE, "zone control_zone 区域 管制区"),
        "runway": _RUNWAY,
        "partner_runway": Column(_RUNWAY.parser, "partner_runway partner 配对跑道"),
        "home_carrier": Column(CODE, "home_carrier home_carriers 本国航空公司"),
    }

    @classmethod
    def resembles(cls, found: set[str]) -> bool:
        return "home_carrier" in found or bool(found & {"stand", "runway"} and found & {"stand_group", "zone"})

    def __init__(self, header: Header) -> None:
        super().__init__(header)
        _require_airport(header, "airport")

    def needed(self) -> dict[str, pl.Expr]:
        return {
            "airport": pl.col("airport"),
            "stand, runway or home carrier": pl.coalesce("stand", "runway", "home_carrier"),
        }

    def finish(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(pl.coalesce("airport", pl.lit(self.header.hints.airport)))
