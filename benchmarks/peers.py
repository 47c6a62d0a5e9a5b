"""The plainest programs that do a command's job, or the part of it that no program can avoid.

Each gets the workspace, and then the command's own files, as arguments.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Peer:
    name: str
    program: str


_OPEN = "import sys, duckdb; warehouse = duckdb.connect(sys.argv[1] + '/warehouse.duckdb', read_only=True)\n"

START = Peer("`import duckdb`", "import duckdb")
TORCH = Peer("importing torch and LightGBM", "import torch, lightgbm")
CHARTS = Peer("importing Altair", "import duckdb, altair")
EXPORT = Peer(
    "DuckDB, the flights alone",
    _OPEN + "warehouse.sql('from marts.flights').write_parquet(sys.argv[1] + '/bare.parquet', compression='zstd')",
)
EMPTY_FLOW = Peer(
    "an empty Prefect flow",
    """
import os, sys
os.environ.update(PREFECT_HOME=sys.argv[1] + '/.knockon/prefect', PREFECT_SERVER_ALLOW_EPHEMERAL_MODE='true', DO_NOT_TRACK='1')
os.environ.update(PREFECT_SERVER_ANALYTICS_ENABLED='false')
import prefect
prefect.flow(lambda: None, name='empty')()
""",
)
TIGRAMITE = Peer(
    "tigramite on 40 airports",
    _OPEN
    + """
from tigramite import data_processing, pcmci
from tigramite.independence_tests.parcorr import ParCorr
busiest = 'from marts.airports order by departures desc limit 40'
slots = warehouse.sql(f'from marts.delay_series semi join ({busiest}) using (airport)').pl()
wide = slots.pivot('airport', index='slot_start_utc', values='mean_delay_min').sort('slot_start_utc')
values = wide.upsample('slot_start_utc', every='1h').drop('slot_start_utc').fill_null(0).to_numpy()
pcmci.PCMCI(data_processing.DataFrame(values), ParCorr()).run_pcmci(
    tau_min=1, tau_max=6, pc_alpha=0.3, max_conds_dim=3, max_conds_py=3, max_conds_px=3
)
""",
)


def load(date: str, carrier: str, number: str, tail: str, clock: str, delay: str, arrival_delay: str) -> Peer:
    """Reads files with these headers, converts to UTC, removes duplicates and averages by hour."""
    return Peer(
        "bare DuckDB",
        f"""
import sys, tempfile, duckdb
from importlib.resources import files
scratch = tempfile.TemporaryDirectory(dir=sys.argv[1])
connection = duckdb.connect(scratch.name + '/bare.duckdb')
connection.execute('''
    create table flights as
    select distinct on ({date}, {carrier}, {number}, Origin, Dest, {clock})
        {date}, {carrier}, {number}, {tail}, Origin, Dest, {delay}, {arrival_delay},
        Cancelled, timezone(tz, {date} + to_minutes({clock}::int // 100 * 60 + {clock}::int % 100)) as utc
    from read_csv($flights) join read_csv($airports) on Origin = iata
''', {{'flights': sys.argv[2:], 'airports': str(files('airportsdata') / 'airports.csv')}})
connection.execute('''
    create table series as
    select Origin, epoch(utc)::bigint // 3600 as hour, count(*), avg(if(Cancelled = 1, 180, least(greatest({delay}, 0), 180)))
    from flights group by all
''')
connection.close()
""",
    )


LOAD = load("FL_DATE", "OP_UNIQUE_CARRIER", "OP_CARRIER_FL_NUM", "TAIL_NUM", "CRS_DEP_TIME", "DEP_DELAY", "ARR_DELAY")


def boosting(view: str, target: str, where: str) -> Peer:
    """Only the cost of one plain model: it neither scores nor forecasts."""
    return Peer(
        "one LightGBM on its features",
        _OPEN
        + f"""
import lightgbm, polars, polars.selectors as selectors
rows = warehouse.sql("from marts.{view} where {target} is not null and {where}").pl()
inputs = rows.drop('{target}').select(selectors.numeric().cast(polars.Float32))
lightgbm.train({{'verbose': -1}}, lightgbm.Dataset(inputs.to_numpy(), rows['{target}'].to_numpy()), 200)
""",
    )


READING = Peer("importing Polars and DuckDB", "import duckdb, polars")
PUBLISHING = Peer(
    "copying the warehouse",
    """
import os, shutil, sys, tempfile
with tempfile.NamedTemporaryFile(dir=sys.argv[1]) as copy:
    shutil.copyfile(sys.argv[1] + '/warehouse.duckdb', copy.name)
    os.fsync(copy.fileno())
""",
)
WEATHER = Peer(
    "DuckDB, hourly means alone",
    """
import sys, duckdb
duckdb.execute('''
    create table hours as
    select station, date_trunc('hour', valid), avg(try_cast(columns('^(sknt|vsby|p01i)$') as float))
    from read_csv($files) group by all
''', {'files': sys.argv[2:]})
""",
)
