"""The parts of knockon.toml that shape reading and the marts."""

from datetime import datetime
from typing import Annotated, Literal
from zoneinfo import available_timezones

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints


def _known_zone(name: str) -> str:
    if name not in available_timezones():
        raise ValueError(f"{name!r} is no IANA time zone, such as America/Chicago or UTC")
    return name


Zone = Annotated[str, AfterValidator(_known_zone)]
AirportCode = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9]{3,4}$", to_upper=True)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class SeriesSettings(Section):
    slot_min: Literal[15, 30, 60] = 60
    cap_min: int = Field(default=180, gt=0)
    cancelled: Literal["cap", "ignore"] = "cap"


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


class LoadOptions(FileHints):
    """The hints stay with a file's path for its later versions. The rest is about one delivery."""

    known_at: datetime | None = None  # UTC.
    replace: bool = False

    @property
    def hints(self) -> FileHints:
        return FileHints(**self.model_dump(include=set(FileHints.model_fields)))


class Mapping(FileHints):
    """Reads a table with headers of its own. It applies to every file that has all of the named headers."""

    kind: Literal["flights", "surface"] = "flights"
    columns: dict[str, str] = Field(min_length=1)
    codes: dict[str, Literal["on_time", "unknown", "cancelled"]] = {}


class DownloadSettings(Section):
    bts_url: str = Field(default="https://transtats.bts.gov/PREZIP", pattern="^https?://")
    mesonet_url: str = Field(default="https://mesonet.agron.iastate.edu/cgi-bin/request", pattern="^https?://")
    weather_now_url: str = Field(default="https://aviationweather.gov/api/data", pattern="^https?://")
    pause_s: float = Field(default=1, ge=0)  # The Mesonet allows one request a second.
    attempts: int = Field(default=5, ge=1, le=20)


class WarehouseSettings(Section):
    memory_gb: float = Field(default=3, ge=0.5)
    series: SeriesSettings = SeriesSettings()
    airports: dict[AirportCode, Airport] = {}
    mappings: dict[str, Mapping] = {}
    downloads: DownloadSettings = DownloadSettings()

    @property
    def memory(self) -> str:
        return f"{self.memory_gb}GB"
