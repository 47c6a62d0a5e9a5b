"""The demo, and its pages in headless Chromium with no network."""

import re
import shutil

import polars as pl
import pytest
from altair import Chart
from conftest import HEADER, flight
from playwright.sync_api import sync_playwright

pytestmark = pytest.mark.slow

HOSTILE = "<img src=x onerror=document.title='run'>{{ 7*7 }}"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if program is None:
        pytest.skip("no Chromium is on the path")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def opened(browser):
    problems = []

    def open_report(workspace, width=1280, file="index"):
        page = browser.new_context(offline=True, viewport={"width": width, "height": 900}).new_page()
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: message.type in ("error", "warning") and problems.append(message.text))
        page.on("request", lambda request: request.url.startswith("file:") or problems.append(request.url))
        page.goto((workspace.root / f"report/{file}.html").as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    yield open_report
    assert problems == []


def test_the_demo_runs_every_job_and_writes_nowhere_else(demo):
    folder = demo["nyc"].root.parent.parent
    assert {entry.name for entry in (folder / "site").iterdir() if "info" not in entry.name} == {"knockon", "bin"}
    assert not (folder / "home").exists() and not (folder / ".knockon").exists()
    assert demo["nyc"].one("select count(*), sum(is_cancelled::int) from marts.flights") == (336_776, 8255)
    jobs = {job for workspace in demo.values() for (job,) in workspace.rows("select job from latest.runs")}
    assert jobs >= {
        "network",
        "copula",
        "copula scenarios",
        "taxi",
        "twin",
        "optimize",
        "boarding",
        "forecast",
        "retime",
    }
    assert demo["simulated"].one("select count(distinct lead_h) from marts.forecast_scores where flights > 0") == 6


def test_what_new_yorks_data_lacks_gets_no_figure(demo):
    """It has no arrivals at its airports, and no thunder."""
    assert (
        ("arrival_delay",)
        not in demo["nyc"].rows("select measure from latest.delay_forecasts where split = 'forecast'")
        != []
    )
    assert demo["nyc"].one("select count(*), count(arrival_late_probability) from latest.copula_scenarios") == (8, 3)


def test_a_schedule_that_never_varied_does_not_throw_the_twin(demo):
    errors = dict(
        demo["simulated"].rows(
            "select model, value from latest.metrics where slice = 'departure_delay 60 min' and name = 'mae_min'"
        )
    )
    assert errors["lstm"] < errors["persistence"]


def settled(page, action):
    page.evaluate("delete document.body.dataset.ready")
    action()
    page.wait_for_selector("body[data-ready]")


def open_methods(page):
    settled(page, lambda: page.evaluate("document.querySelectorAll('.method').forEach(each => each.open = true)"))


OVERFLOWING = """[...document.querySelectorAll('table, svg')].filter(each => each.checkVisibility()
    && each.getBoundingClientRect().right > each.closest('figure').getBoundingClientRect().right).length"""


@pytest.mark.parametrize("width", [1280, 360])
@pytest.mark.parametrize("name", ["nyc", "simulated"])
def test_every_chart_draws_and_everything_fits(demo, opened, name, width):
    page = opened(demo[name], width)
    open_methods(page)
    for button in page.locator(".tabs button").all():
        settled(page, button.click)
        page.wait_for_function(f"{OVERFLOWING} === 0")
    marks = page.eval_on_selector_all(
        ".drawing", "all => all.map(one => one.querySelectorAll('.role-mark path').length)"
    )
    assert len(marks) >= 8 and all(marks), marks
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def assert_queries_give_their_rows(workspace, page):
    for figure in page.locator("figure").all():
        queries = figure.locator(".sql pre").all_text_contents()
        rows, *_ = map(workspace.rows, queries)
        assert all(query.endswith(";") for query in queries)
        if figure.locator(".drawing").count():
            specification = figure.locator("script").evaluate("node => JSON.parse(node.textContent)")
            assert len(specification["datasets"]["rows"]) == len(rows)
            Chart.from_dict(specification | {"datasets": {}})
        else:
            assert figure.locator("tbody tr").count() == len(rows)


def test_every_job_is_shown_with_valid_charts_and_queries_that_give_their_rows(demo, opened):
    sections = set()
    for name, workspace in demo.items():
        page = opened(workspace)
        sections |= set(page.eval_on_selector_all("section, .method", "all => all.map(one => one.id)"))
        assert page.locator("figure h3 .simulated").count() == page.locator("figure").count() * (name == "simulated")
        assert_queries_give_their_rows(workspace, page)
        page.wait_for_selector("body[data-complete]")
        assert not re.search(
            "placebo|nats|log loss|Kendall|hour_median|in_degree|quantile", page.inner_text("main"), re.IGNORECASE
        )
    assert sections == {
        *("findings", "punctuality", "where-delay-starts", "map", "what-to-change", "replayed-day", "next-hours"),
        *("analysts", "network", "flights", "taxi-out", "twin", "boarding", "data"),
    }


def test_choosing_an_airport_lists_its_links_and_outlasts_a_resize_a_tab_and_a_reload(demo, opened):
    workspace = demo["simulated"]
    page = opened(workspace)
    figure = page.locator("figure.map").first

    def assert_shows(airport):
        figure.locator("h4", has_text=f"{airport} receives").wait_for()
        ends = [("effect", "cause"), ("cause", "effect")]
        for table, (own, other) in zip(figure.locator(".links > div").all(), ends, strict=True):
            query = f"select {other} from latest.causal_edges where method = 'pcmci' and {own} = ? order by 1"
            assert (
                sorted((code,) for code in table.locator("td:first-child").all_text_contents())
                == workspace.rows(query, airport)
                != []
            )

    figure.locator("select").select_option("ORD")
    assert_shows("ORD")
    settled(page, page.get_by_role("button", name="By DTCN").click)
    settled(page, lambda: page.set_viewport_size({"width": 900, "height": 900}))
    settled(page, page.get_by_role("button", name="By PCMCI").click)
    assert 700 < figure.locator("svg").bounding_box()["width"] < 900
    page.reload()
    assert_shows("ORD")


@pytest.fixture(scope="module")
def real(_blank, real_data, tmp_path_factory):
    workspace = _blank.copy(tmp_path_factory.mktemp("real"))
    for command in (["load", real_data / "flights/2006/2006-05.parquet"], ["network"], ["report"]):
        workspace.run(*command)
    return workspace


@pytest.mark.parametrize("width", [1280, 360])
def test_a_click_on_the_centre_of_each_large_airport_chooses_it(real, opened, width):
    page = opened(real, width)
    figure = page.locator("figure.map")
    for (airport,) in real.rows("select airport from marts.airports order by departures desc limit 30"):
        dot = figure.locator(f".role-mark path[aria-label*='airport: {airport};']")
        dot.scroll_into_view_if_needed()
        box = dot.bounding_box()
        page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        assert figure.locator("select").input_value() == airport


@pytest.mark.parametrize(
    ("options", "file", "flights"),
    [
        ([], "index", "true"),
        (["--carrier", "ual"], "carrier-UA", "carrier = 'UA'"),
        (["--airport", "KORD"], "airport-ORD", "dest = 'ORD'"),
        (["--carrier", "UA", "--airport", "ORD"], "carrier-UA-airport-ORD", "carrier = 'UA' and dest = 'ORD'"),
    ],
)
def test_each_pages_headline_agrees_with_plain_sql(real, opened, options, file, flights):
    assert f"{file}.html" in real.run("report", *options).out
    page = opened(real, file=file)
    on_time = real.one(f"select avg(coalesce(arrival_delay_min < 15, false)::int) from marts.flights where {flights}")
    assert page.locator(".tile strong").first.text_content() == f"{on_time:.1%}"
    assert (
        ("Other " in page.locator(".tile").first.text_content())
        == bool(options)
        == bool(page.locator(".marked").count())
    )
    assert_queries_give_their_rows(real, page)
    assert "No flight of ZZ" in real.run("report", "--carrier", "ZZ", expect=1).err


def test_a_forecast_can_be_read_and_values_had_by_keyboard_sorted_downloaded_and_printed(demo, opened):
    workspace = demo["simulated"]
    page = opened(workspace)
    worst = (
        "select max(round(departure_delay_min)) from latest.flight_forecasts where split = 'forecast' and not has_left"
    )
    assert page.locator("#replayed-day td.number").first.text_content() == f"{workspace.one(worst):,.0f}"
    assert (
        "A replay" in page.locator("#next-hours .lead").first.text_content()
        and page.locator("#next-hours td.number").count() > 10
    )

    values = page.locator("figure", has_text="Through the day").locator(".values")
    values.locator("summary").press("Enter")
    values.get_by_role("button", name="Inherited delay (min)").press("Enter")
    with page.expect_download() as download:
        values.get_by_role("button", name="Download CSV").press("Enter")
    saved = pl.read_csv(download.value.path())["Inherited delay (min)"]
    assert saved.is_sorted(descending=True) and saved.sum() == workspace.one(
        "select sum(inherited_delay_min) from marts.turnarounds"
    )

    page.wait_for_selector("body[data-complete]")
    unseen = "[...document.querySelectorAll('figure > table tr, .drawing')]"
    unseen += ".filter(each => !each.checkVisibility() || !each.offsetHeight).length"
    assert page.evaluate(unseen) > 20
    page.emulate_media(media="print")
    assert page.evaluate(unseen) == 0 and page.pdf().count(b"/Type /Page\n") > 5


def test_users_text_stays_text_and_a_stale_run_and_a_failure_are_marked(simulated, opened, without_prefect):
    simulated.run("network")
    listed = ("[refresh]", "settle_s = 0", 'jobs = ["taxi --airport ZZZ"]')
    simulated.write("knockon.toml", *listed, "[airports.ATL]", f'name = "</script>{HOSTILE}"')
    simulated.write(f"inbox/{HOSTILE}.csv", HEADER, flight(), flight(delay=HOSTILE))
    simulated.run("refresh", expect=1)
    page = opened(simulated)
    page.locator(".map .role-mark path[aria-label*='airport: ATL']").first.hover(force=True)
    assert HOSTILE in page.locator("#vg-tooltip-element").text_content()
    assert f"{HOSTILE}.csv" in page.locator("td").all_text_contents()
    assert page.title() != "run" and page.locator("img").count() == 0
    assert page.locator("#map .lead .stale").count() == 1 and page.locator("#punctuality .stale").count() == 0
    assert "this failed: taxi --airport ZZZ" in page.locator("details.banner summary").text_content()
