import re
import shlex
import threading
import tomllib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from conftest import HEADER, ROOT, Workspace, blocks, flight
from test_readers import zipped

from knockon.flows.settings import all_settings

Settings = all_settings()
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_settings_page_shows_the_defaults_and_every_example_is_valid():
    examples = [Settings.model_validate(tomllib.loads(block)).model_dump() for block in blocks("toml")]
    [shown] = blocks("toml", "settings.md")
    assert Settings.model_validate(tomllib.loads(shown)).model_dump() == Settings().model_dump()
    assert examples.count(Settings().model_dump()) == 1


def test_the_dictionary_is_current(small):
    assert small.run("dictionary").out == (ROOT / "docs/dictionary.md").read_text()


def test_every_link_leads_somewhere():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], (
                    page.name,
                    anchor,
                )


class EmptyDownloads(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(204 if "ids=" in self.path else 200)
        self.end_headers()
        self.wfile.write(zipped(flights_csv=f"{HEADER}\n") if self.path.endswith(".zip") else b"station,valid\n")


@pytest.fixture
def readers_folder(tmp_path, monkeypatch):
    """The files that the pages name, and a workspace `ws` with quick settings and a download server of our own."""
    monkeypatch.chdir(tmp_path)
    here, server = Workspace(tmp_path), ThreadingHTTPServer(("127.0.0.1", 0), EmptyDownloads)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    here.run(
        "simulate",
        "network",
        "--out",
        "made",
        "--airports",
        16,
        "--flights-a-day",
        500,
        "--days",
        100,
        "--from",
        "2024-03-25",
    )
    here.write("flights/all.csv", Path("made/simulated-flights.csv").read_text().replace(",X1,", ",DL,"))
    Path("made/simulated-weather.csv").rename("asos.txt")
    here.write("movements.xlsx", "flight,direction,AOBT,ATOT", "MU1,departure,2018-01-15 09:00,2018-01-15 09:20")
    here.write("layout.csv", "stand,stand_group", "1,1")
    here.write(
        "planned.csv",
        "FL_DATE,CARRIER,FL_NUM,ORIGIN,DEST,CRS_DEP_TIME,CRS_ARR_TIME",
        "2024-08-01,DL,1,ATL,ORD,0900,1000",
    )
    here.write("ws/inbox/wrong.csv", HEADER, flight(month=4))
    addresses = [f'{name}_url = "http://127.0.0.1:{server.server_port}"' for name in ("bts", "mesonet", "weather_now")]
    quick = (
        "[taxi]",
        "epochs = 1",
        "[twin]",
        "epochs = 2",
        "[forecast]",
        "max_cases = 5000",
        "[copula]",
        'families = ["joe"]',
        "[network.dtcn]",
        "epochs = 5",
    )
    here.write("ws/knockon.toml", "[downloads]", "pause_s = 0", *addresses, *quick)
    yield here
    server.shutdown()


@pytest.mark.slow
def test_the_commands_run_and_then_the_queries_give_rows(readers_folder):
    first = [ROOT / "docs/loading.md", ROOT / "README.md"]
    lines = [
        line
        for page in dict.fromkeys(first + PAGES)
        for block in re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL)
        for line in re.findall(r"^knockon .*", block, re.MULTILINE)
        if not line.endswith("serve")  # It never ends. test_serve.py runs it.
    ]
    assert len(lines) > 25
    workspace = Workspace(readers_folder.root / "ws")
    workspace.run("load", "ws/inbox/wrong.csv")
    for line in lines:
        arguments = shlex.split(line, comments=True)[1:]
        if "refresh" in arguments:
            assert readers_folder.start(*arguments).wait() == 0
        else:
            assert readers_folder.run(*arguments).out, line
    for query in blocks("sql"):
        shown = workspace.run("sql", query).out
        assert "---" in shown and "(no rows)" not in shown, query
