"""21 December 1995 as a live feed, with the year before it loaded, beside another release of knockon.

python benchmarks/live.py FOLDER_OF_1995_AS_PARQUET OTHER_KNOCKON_COMMAND SCRATCH_FOLDER

A second run reuses the trained workspaces in the scratch folder.
"""

import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import polars as pl
from measuring import KNOCKON, knockon, measure, print_table, read

from knockon.ml.scoring import log_loss

INSTANTS = [f"1995-12-21T19:{minute:02}" for minute in range(0, 40, 5)]
TWIN = ["twin", "--airport", "ATL", "--airport", "ORD"]


def prepare(source: Path, other: Path, folder: Path) -> None:
    *months, december = sorted(source.glob("*.parquet"))
    pl.read_parquet(december).filter(pl.col("DAYOFMONTH") < 21).write_parquet(start := folder / "start.parquet")
    if not (folder / "feed").exists():
        knockon(folder / "finished", "load", december)
        times = [f"--at={instant}" for instant in INSTANTS]
        knockon(
            folder / "finished",
            "simulate",
            "feed",
            "--date=1995-12-21",
            "--days-after=1",
            *times,
            "--out",
            folder / "feed",
        )
    for name, command, job in (("other", other, TWIN), ("ours", KNOCKON, ["forecast"])):
        if not (folder / name).exists():
            measure(command, "-w", folder / name, "load", *months, start)
            print("Training", name, measure(command, "-w", folder / name, *job), flush=True)


def print_scores(workspace: Path, finished: Path) -> None:
    actual = read(finished, "select flight_id, arrival_delay_min >= 15 as is_late from marts.flights").drop_nulls()
    coming = read(
        workspace,
        "from latest.flight_forecasts where split = 'forecast' and lead_min > 0 and flight_date = '1995-12-21'",
    )
    rows = coming.join(actual, "flight_id")
    chances, is_late = rows["arrival_late_probability"].to_numpy(), rows["is_late"].to_numpy()
    print(f"{len(rows):,} flights not yet due: {chances.mean():.1%} predicted late, and {is_late.mean():.1%} were.")
    print(f"Log loss {log_loss(chances, is_late):.3f}\n", flush=True)


def served(workspace: Path, deliveries: list[Path]) -> list[float]:
    """Seconds from each delivery until the published file is replaced."""
    published, seconds = workspace / "warehouse.duckdb", []
    with subprocess.Popen(
        [KNOCKON, "-w", workspace, "serve", "--port=0"], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            next(line for line in process.stdout if "Runs, logs" in line)
            for file in deliveries:
                before, start = published.stat().st_mtime_ns, time.perf_counter()
                shutil.copyfile(file, workspace / "inbox" / "flights.csv")
                while published.stat().st_mtime_ns == before:
                    time.sleep(0.02)
                seconds.append(time.perf_counter() - start)
                issued = read(workspace, "select max(issued_at_utc) from latest.airport_outlook").item()
                assert file.stem.endswith(f"{issued:%H%M}"), issued
                next(line for line in process.stdout if "The report is" in line)
        finally:
            process.terminate()
    return seconds


def main(source: Path, other: Path, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    prepare(source, other, folder)
    first, *later = sorted((folder / "feed").iterdir())
    stored, places = {}, {name: folder / f"{name}-live" for name in ("other", "ours")}
    for name, command, job in (("other", other, TWIN), ("ours", KNOCKON, ["forecast"])):
        shutil.rmtree(places[name], ignore_errors=True)
        workspace = shutil.copytree(folder / name, places[name])
        line = [*job, "--no-retrain"]
        (workspace / "knockon.toml").write_text(f"[refresh]\njobs = ['{' '.join(line)}']\ncron = '0 0 29 2 *'\n")
        measure(command, "-w", workspace, "load", first)
        stored[name] = statistics.median(measure(command, "-w", workspace, *line).seconds for _ in range(5))
    print_scores(places["ours"], folder / "finished")
    refreshes = []
    for file in later[:4]:
        shutil.copyfile(file, places["other"] / "inbox" / "flights.csv")
        refreshes.append(measure(other, "-w", places["other"], "refresh").seconds)
    times = {
        "A forecast with a stored model": (stored["other"], stored["ours"]),
        "From a delivery to its forecasts": (
            statistics.median(refreshes[1:]),
            statistics.median(served(places["ours"], later)[1:]),
        ),
    }
    rows = [
        (name, f"{theirs:.1f} s", f"{ours:.1f} s", f"{ours / theirs:.2f}") for name, (theirs, ours) in times.items()
    ]
    print_table(("", "Other: twin at two airports", "Ours: the whole network", "Ratio"), rows)


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
