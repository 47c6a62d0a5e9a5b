"""The parts of knockon.toml that shape reading and the marts."""

import codecs
from datetime import datetime
from functools import cache
from typing import Annotated, Literal, NamedTuple, Self
from zoneinfo import available_timezones

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, model_validator


def _known_zone(name: str) -> str:
    if name not in available_timezones():
        raise ValueError(f"{name!r} is no IANA time zone, such as America/Chicago or UTC")
    return name


def _known_encoding(name: str) -> str:
    try:
        b"ab\0\0".decode(name, errors="replace")
    except LookupError, UnicodeError:
        raise ValueError(f"{name!r} is no text encoding, such as utf-8, cp1252 or shift_jis") from None
    return codecs.lookup(name).name


Zone = Annotated[str, AfterValidator(_known_zone)]
AirportCode = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9]{3,4}$", to_upper=True)]
ColumnName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,39}$", to_lower=True)]
TurnMinutes = Annotated[int, Field(ge=0, le=600)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class SeriesSettings(Section):
    slot_min: Literal[15, 30, 60] = 60
    cap_min: int = Field(default=180, gt=0)
    cancelled: Literal["cap", "ignore"] = "cap"


class SetTurn(Section):
    """It holds for any carrier or airport that it does not name."""

    carrier: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9]{2,3}$", to_upper=True)] | None = None
    airport: AirportCode | None = None
    needed_min: TurnMinutes


class TurnSettings(Section):
    default_min: TurnMinutes = 30
    set: list[SetTurn] = []


class Airport(Section):
    """Adds an airport, or corrects the fields that it names."""

    name: str | None = None
    latitude: float | None = Field(default=None, ge=-90, le=90)
    longitude: float | None = Field(default=None, ge=-180, le=180)
    timezone: Zone | None = None


class FileHints(Section):
    """What a file leaves out."""

    airport: AirportCode | None = None
    timezone: Zone | None = None
    date_order: Literal["day-first", "month-first"] | None = None
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None


class LoadOptions(FileHints):
    """The hints stay with a file's path for its later versions. The rest is about one delivery."""

    known_at: datetime | None = None  # UTC.
    replace: bool = False

    @property
    def hints(self) -> FileHints:
        return FileHints(**self.model_dump(include=set(FileHints.model_fields)))


class Carried(NamedTuple):
    """One of a user's own columns."""

    name: str
    role: Literal["label", "amount"]

    @property
    def raw_name(self) -> str:
        return f"carried_{self.role}_{self.name}"


class Mapping(FileHints):
    """Reads a table with headers of its own. It applies to every file that has all the headers that `columns` names."""

    kind: Literal["flights", "surface", "weather"] = "flights"
    columns: dict[str, str] = {}
    codes: dict[str, Literal["on_time", "unknown", "cancelled"]] = {}
    labels: dict[ColumnName, str] = {}
    amounts: dict[ColumnName, str] = {}

    @property
    def carried(self) -> dict[Carried, str]:
        """The user's own columns, each with its header."""
        return {Carried(name, "label"): header for name, header in self.labels.items()} | {
            Carried(name, "amount"): header for name, header in self.amounts.items()
        }

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if not self.columns and not self.carried:
            raise ValueError("it needs columns, labels or amounts")
        if not self.columns and (self.codes or self.airport or self.timezone or self.date_order):
            raise ValueError("without columns, it can only have labels and amounts")
        if self.encoding:
            raise ValueError("a header is read before its mapping is found, so give the encoding to `load`")
        if self.carried and self.kind != "flights":
            raise ValueError("only flights can carry labels and amounts")
        return self


def carried_by(mappings: dict[str, Mapping]) -> list[Carried]:
    return sorted({column for mapping in mappings.values() for column in mapping.carried})


class DownloadSettings(Section):
    bts_url: str = Field(default="https://transtats.bts.gov/PREZIP", pattern="^https?://")
    mesonet_url: str = Field(default="https://mesonet.agron.iastate.edu/cgi-bin/request", pattern="^https?://")
    weather_now_url: str = Field(default="https://aviationweather.gov/api/data", pattern="^https?://")
    pause_s: float = Field(default=1, ge=0)  # The Mesonet allows one request a second.
    attempts: int = Field(default=5, ge=1, le=20)


class WarehouseSettings(Section):
    memory_gb: float = Field(default=3, ge=0.5)
    cost_per_min: float = Field(default=100, ge=0, allow_inf_nan=False)
    series: SeriesSettings = SeriesSettings()
    turns: TurnSettings = TurnSettings()
    airports: dict[AirportCode, Airport] = {}
    mappings: dict[str, Mapping] = {}
    downloads: DownloadSettings = DownloadSettings()

    @property
    def memory(self) -> str:
        return f"{min(self.memory_gb, _spare_gb()):g}GB"


@cache
def _spare_gb() -> float:
    """Half of what the machine or the container has, as frames and helper processes need room too."""
    import duckdb

    with duckdb.connect() as connection:  # Its default is 80% of that.
        [(size,)] = connection.execute("select parse_formatted_bytes(current_setting('memory_limit'))").fetchall()
    return max(round(size / 0.8 / 2e9, 1), 0.5)
