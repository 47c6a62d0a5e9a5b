"""METARs and TAFs are written from known values, as different countries spell them, and read back."""

import json
from datetime import datetime, timedelta
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knockon.warehouse.settings import Mapping

ISSUED = datetime(2023, 12, 31, 17, 20)  # Its groups run into a new day, month and year.
MEASURES = ("wind_kt", "gust_kt", "visibility_mi", "ceiling_ft", "weather_codes", "convective_clouds")
VISIBILITIES = {"1 1/2SM": 1.5, "11/2SM": 1.5, "2 3/4SM": 2.75, "M1/4SM": 0.25, "3/16SM": 0.1875, "P6SM": 6, "10SM": 10}
VISIBILITIES |= {"9999": 6.2137, "9999NDV": 6.2137, "0350": 0.2175, "4000 1500SW": 2.4855, "8KM": 4.971}
UNITS = {"KT": 1, " KT": 1, "MPS": 3600 / 1852, "KMH": 1 / 1.852, "KM/H": 1 / 1.852}
TAF_NOTES = [
    "",
    "AMD NOT SKED AFT 020300",
    "AMD LTD TO CLD VIS AND WIND TIL 011500",
    "AMD NOT SKED 0103/0112",
    "COR 1732",
]
TAF_NOTES += [
    "LAST NO AMDS AFT 3121 NEXT 0105",
    "RMK FM010400 MOD TURB BLW 5000FT",
    "T 24 22 21 20 Q 1015 1016 1017 1016",
]
TAF_NOTES += ["QNH2998INS TX10/0119Z TNM02/0110Z", "WS015/30045KT 620304"]
METAR_NOTES = [
    "",
    "NOSIG",
    "RMK NIL",
    "RMK SEE TAF BKN001 TS",
    "TEMPO 28040KT 0100 +TSRA OVC001CB",
    "BLU 0500 FG BKN001",
]


class Sky(NamedTuple):
    text: str
    values: tuple


@st.composite
def skies(draw):
    speed, more, unit = draw(st.integers(0, 60)), draw(st.sampled_from([0, 12])), draw(st.sampled_from(list(UNITS)))
    wind = f"{draw(st.sampled_from(['VRB', '040', '360']))}{speed:02}{f'G{speed + more}' * bool(more)}{unit}"
    seen = draw(st.sampled_from(list(VISIBILITIES)))
    codes = draw(
        st.lists(st.sampled_from(["-RA", "+TSRA", "BR", "FZFG", "VCSH", "-SHRASN", "BLSN"]), max_size=2, unique=True)
    )
    covers, kinds = st.sampled_from(["FEW", "SCT", "BKN", "OVC"]), st.sampled_from(["", "///", "CB", "TCU"])
    layers = draw(st.lists(st.tuples(covers, st.integers(1, 250), kinds), max_size=3))
    clouds = [f"{cover}{base:03}{kind}" for cover, base, kind in layers] or [draw(st.sampled_from(["SKC", "NSC"]))]
    values = (
        speed * UNITS[unit],
        (speed + more) * UNITS[unit] if more else None,
        VISIBILITIES[seen],
        min((100 * base for cover, base, _ in layers if cover in ("BKN", "OVC")), default=None),
        " ".join(codes),
        " ".join(cover + kind for cover, _, kind in layers if kind in ("CB", "TCU")) or None,
    )
    return Sky(" ".join([wind, seen, *codes, *draw(st.sampled_from([[], ["RERA"]])), *clouds]), values)


def carried(carrier, report):
    """The same report in each kind of file."""
    local, is_taf = ISSUED - timedelta(hours=7), "TAF" in report[:4]
    return {
        "text": f"{ISSUED:%Y%m%d%H%M} {report}=\n",
        "ogimet": f"ESTACION,ANO,MES,DIA,HORA,MINUTO,PARTE\nCYUL,{ISSUED:%Y,%m,%d,%H,%M},{report}=\n",
        "ogimet without a header": f"CYUL,{ISSUED:%Y,%m,%d,%H,%M},{report}=\n",
        "json": json.dumps(
            [{"icaoId": "CYUL", "issueTime": f"{ISSUED:%FT%T}.000Z", "rawTAF" if is_taf else "rawOb": report}]
        ),
        "own headers, in local time": f"Wetter\nMeldung;Zeit\n{report};{local:%d.%m.%Y %H:%M}\n",
        "only a date": f"day,text\n{ISSUED:%F},{report.lower()}\n",
    }[carrier]


CARRIERS = st.sampled_from(
    ["text", "ogimet", "ogimet without a header", "json", "own headers, in local time", "only a date"]
)


def near(values):
    return tuple(pytest.approx(each, rel=2e-3, abs=0.006) if isinstance(each, int | float) else each for each in values)


@settings(max_examples=120)
@given(
    skies(),
    CARRIERS,
    st.sampled_from(["METAR CYUL", "SPECI COR CYUL", "CYUL COR"]),
    st.integers(-30, 40),
    st.sampled_from(METAR_NOTES),
)
def test_a_metar_reads_back(read, sky, carrier, start, degrees, note):
    temperature = f"{'M' * (degrees < 0)}{abs(degrees):02}"
    parsed, rejected = read(carried(carrier, f"{start} 311720Z {sky.text} {temperature}/M31 Q1008 {note}".strip()))
    assert rejected == []
    assert parsed.select("station", "observed_at_utc", "temperature_c", "dew_point_c").row(0) == (
        "CYUL",
        ISSUED,
        degrees,
        -31,
    )
    assert parsed.select(MEASURES).row(0) == near(sky.values)


WORDS = {
    "FM": "from",
    "BECMG": "becoming",
    "TEMPO": "temporary",
    "PROB30": "temporary",
    "PROB40 TEMPO": "temporary",
    "INTER": "temporary",
}


@settings(max_examples=120)
@given(
    skies(),
    st.lists(st.tuples(st.sampled_from(list(WORDS)), skies()), max_size=4),
    CARRIERS,
    st.sampled_from(TAF_NOTES),
)
def test_a_taf_reads_back(read, first, changes, carrier, note):
    start = datetime(2023, 12, 31, 18)
    text, expected = (
        f"TAF AMD CYUL 311720Z 3118/0124 {first.text}",
        [("from", start, datetime(2024, 1, 2), first.values)],
    )
    for number, (word, sky) in enumerate(changes, 1):
        begins = start + timedelta(hours=4 * number)
        ends = None if word == "FM" else begins + timedelta(hours=2)
        text += f" FM{begins:%d%H%M} {sky.text}" if word == "FM" else f" {word} {begins:%d%H}/{ends:%d%H} {sky.text}"
        keeps_weather = word != "FM" and not sky.values[4]
        expected.append(
            (WORDS[word], begins, ends, (*sky.values[:4], None, sky.values[5]) if keeps_weather else sky.values)
        )
    parsed, rejected = read(carried(carrier, f"{text} {note}".strip()))
    assert rejected == [] and set(parsed.select("station", "issued_at_utc").rows()) == {("CYUL", ISSUED)}
    assert parsed.select("change", "valid_from_utc", "valid_to_utc").rows() == [row[:3] for row in expected]
    assert parsed.select(MEASURES).rows() == [near(row[3]) for row in expected]


def test_old_and_new_tafs_and_the_mesonets_table_agree(read):
    old = "200604302334 TAF KSEA 302334Z 010024 34006KT P6SM SCT250\n"
    old += "  TEMPO 0205 1/2SM FG OVC002 FM0830 VRB18G25KT 3SM -RA BKN020CB=\n"
    new = old.replace("010024", "0100/0124").replace("0205", "0102/0105").replace("FM0830", "FM010830")
    table = """station,valid,fx_valid,raw,fx_valid_end,sknt,gust,presentwx,ftype
KSEA,2006-04-30 23:34,2006-04-30 23:34,0100/0124 34006KT P6SM SCT250,,6,0,[],Observation
KSEA,2006-04-30 23:34,2006-05-01 02:00,0102/0105 1/2SM FG OVC002,2006-05-01 05:00,,,['FG'],Temporary
KSEA,2006-04-30 23:34,2006-05-01 08:30,FM010830 VRB18G25KT 3SM -RA BKN020CB TEMPO 0110/0112 TS AMD NOT SKED,,,,['AMD'],Forecast
"""
    for text in (old, new, table):
        assert read(text)[0].select("change", "valid_from_utc", "valid_to_utc", *MEASURES).rows() == [
            ("from", datetime(2006, 5, 1), datetime(2006, 5, 2), 6, None, 6, None, "", None),
            ("temporary", datetime(2006, 5, 1, 2), datetime(2006, 5, 1, 5), None, None, 0.5, 200, "FG", None),
            ("from", datetime(2006, 5, 1, 8, 30), None, 18, 25, 3, 2000, "-RA", "BKNCB"),
        ]


def test_change_groups_keep_what_they_leave_unsaid_and_a_cancellation_counts_from_its_issue(workspace):
    tafs = [
        "202402030500 TAF EKCH 030500Z 0306/0318 20008KT 5000 -DZ BKN009 TEMPO 0306/0308 0900 VV003 BECMG 0310/0312 NSW=",
        "202402030500 TAF EFHK 030500Z 0306/0318 20008KT 9999 SCT030 PROB30 0306/0309 2000 BR 0312/0315 0400 FG=",
        "202402030900 TAF AMD EFHK 030900Z 0309/0318 CNL=",
    ]
    assert "0 rejected" in workspace.run("load", workspace.write("tafs.txt", *tafs)).out
    periods = "select hour(valid_from_utc), hour(valid_to_utc), weather_codes from marts.taf_periods where airport = ?"
    assert sorted(workspace.rows(periods, "CPH")) == [(6, 8, "-DZ"), (6, 10, "-DZ"), (10, 18, "")]
    assert sorted(workspace.rows(periods, "HEL")) == [(6, 9, ""), (6, 9, "BR")]
    at_noon = "select hour(issued_at_utc), worst_atmap_score from marts.taf_slots"
    at_noon += " where airport = 'HEL' and hour(slot_start_utc) = 12"
    assert set(workspace.rows(at_noon)) == {(5, 4), (9, None)}


LCD = (
    "STATION,DATE,LATITUDE,LONGITUDE,REPORT_TYPE,HourlyDryBulbTemperature,HourlyPrecipitation,HourlyPresentWeatherType,"
)
LCD += "HourlySkyConditions,HourlyVisibility,HourlyWindSpeed,REPORT_TYPE,DailyPrecipitation,REM"
DENVER = "2022-07-04T17:53:00,39.8467,-104.6562,FM-15"
TABLES = {
    "LCD with its report": f"{LCD}\n72565003017,{DENVER},68,0.10,,,2.00V,23,FM-15,,MET09907/04/22 17:53:02 METAR KDEN 050053Z "
    "27020KT 2SM -RA BKN008 20/18 A3001 RMK AO2 P0010 (AB)\n"
    "72565003017,2022-07-04T23:59:00,39.8467,-104.6562,SOD,,,,,,,SOD,0.3,\n",
    "LCD in US units": f"{LCD}\n72565003017,{DENVER},68,0.10,-RA:02 |RA |RA,FEW:02 5 BKN:07 8,2.00V,23,FM-15,,\n",
    "LCD in metric units": f"{LCD}\nUSW00003017,{DENVER},20.0,2.54,-RA:02 |RA |RA,,3.219,10.29,FM-15,,\n",
    "GHCNh": "STATION|Station_name|DATE|LATITUDE|LONGITUDE|temperature|wind_speed|precipitation|visibility|pres_wx_AU1\n"
    "USW00003017|DENVER|2022-07-05T00:53:00|39.8467|-104.6562|20.0|10.29|2.54|3.219|-RA:02\n",
    "the Mesonet's raw reports alone": "station,valid,metar\n"
    "KDEN,2022-07-05 00:53,KDEN 050053Z 27020KT 2SM -RA 20/18 A3001 RMK P0010\n",
    "mapped": "Ort;Wann;Wind;Sicht;Regen;Grad;Wetter\nKDEN;04.07.2022 18:53;37,04;3219;2,54;20;-RA\n",
}
COLUMNS = {"station": "Ort", "time": "Wann", "wind_kmh": "Wind", "visibility_m": "Sicht", "precipitation_mm": "Regen"}
MAPPING = Mapping(
    kind="weather", timezone="America/Denver", columns=COLUMNS | {"temperature_c": "Grad", "weather_codes": "Wetter"}
)


@pytest.mark.parametrize("kind", TABLES)
def test_one_observation_is_the_same_in_every_table(read, kind):
    parsed, rejected = read(TABLES[kind], {"mine": MAPPING})
    assert rejected == [] and parsed.select("station", "observed_at_utc", "weather_codes").rows() == [
        ("KDEN", datetime(2022, 7, 5, 0, 53), "-RA")
    ]
    assert parsed.select("temperature_c", "wind_kt", "visibility_mi", "precipitation_mm").row(0) == near(
        (20, 20, 2, 2.54)
    )
    assert kind not in ("LCD with its report", "LCD in US units") or parsed["ceiling_ft"].item() == 800


def test_no_rain_is_invented_abroad_and_no_zone_is_guessed(read):
    parsed, _ = read("station,valid,sknt,p01i\nEGLL,2024-07-01 03:50,5,0.00\nPANC,2024-07-01 03:53,5,0.00\n")
    assert parsed["precipitation_mm"].to_list() == [None, 0]
    parsed, _ = read("origin,wind_speed,visib,time_hour\nSEA,5,10,2023-07-01 06:00:00\n")
    assert parsed["observed_at_utc"].item() == datetime(2023, 7, 1, 6, 51)
