"""The demo, and its pages in headless Chromium with no network."""

import shutil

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

    def open_report(workspace, width=1280):
        page = browser.new_context(offline=True, viewport={"width": width, "height": 900}).new_page()
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: message.type in ("error", "warning") and problems.append(message.text))
        page.on("request", lambda request: request.url.startswith("file:") or problems.append(request.url))
        page.goto((workspace.root / "report/index.html").as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    yield open_report
    assert problems == []


def test_the_demo_runs_every_job_and_writes_nowhere_else(demo):
    folder = demo["nyc"].root.parent.parent
    assert {entry.name for entry in (folder / "site").iterdir() if "info" not in entry.name} == {"knockon", "bin"}
    assert not (folder / "home").exists()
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


@pytest.mark.parametrize("width", [1280, 375])
@pytest.mark.parametrize("name", ["nyc", "simulated"])
def test_every_chart_draws_and_fits(demo, opened, name, width):
    page = opened(demo[name], width)
    for button in page.locator(".tabs button").all():
        button.click()
        page.wait_for_selector("body[data-ready]")
    marks = page.eval_on_selector_all(
        ".drawing", "all => all.map(one => one.querySelectorAll('.role-mark path').length)"
    )
    assert len(marks) >= 8 and all(marks), marks
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_every_job_is_shown_with_valid_charts_and_queries_that_give_their_rows(demo, opened):
    questions = set()
    for name, workspace in demo.items():
        page = opened(workspace)
        questions |= set(page.locator("nav a").all_text_contents())
        for figure in page.locator("figure").all():
            rows = workspace.rows(figure.locator("pre").first.text_content())
            assert figure.locator("h3 .simulated").count() == (name == "simulated")
            if figure.locator(".drawing").count():
                specification = figure.locator("script").evaluate("node => JSON.parse(node.textContent)")
                assert len(specification["datasets"]["rows"]) == len(rows)
                Chart.from_dict(specification | {"datasets": {}})
            else:
                assert figure.locator("tr").count() == len(rows) + 1
    assert questions == {"Delay", "Network", "Flights", "Taxi-out", "Next hours", "Schedule", "Boarding", "Data"}


def test_choosing_an_airport_lists_its_links(demo, opened):
    workspace = demo["simulated"]
    figure = opened(workspace).locator("figure.map").first

    def assert_shows(airport):
        figure.locator("h4", has_text=f"{airport} receives").wait_for()
        for table, (own, other) in zip(
            figure.locator(".links > div").all(), [("effect", "cause"), ("cause", "effect")], strict=True
        ):
            expected = workspace.rows(
                f"select {other} from latest.causal_edges where method = 'pcmci' and {own} = ? order by 1", airport
            )
            assert sorted((code,) for code in table.locator("td:first-child").all_text_contents()) == expected != []

    figure.locator("select").select_option("ORD")
    assert_shows("ORD")
    figure.locator(".role-mark path[aria-label*='airport: DEN']").first.click()
    assert_shows("DEN")


def test_the_findings_agree_with_plain_sql(demo, opened):
    findings = opened(demo["nyc"]).locator("#findings").text_content()
    late = demo["nyc"].one("select avg((arrival_delay_min >= 15)::int) from marts.flights")
    assert "336,776 flights" in findings and f"{late:.1%} were 15 minutes late" in findings
    links = demo["simulated"].one("select count(*) from latest.causal_edges where method = 'pcmci'")
    assert f"PCMCI found {links} links" in opened(demo["simulated"]).locator("#findings").text_content()


def test_users_text_stays_text_and_a_stale_run_is_marked(simulated, opened):
    simulated.run("network")
    simulated.write("knockon.toml", "[airports.ATL]", f'name = "</script>{HOSTILE}"')
    simulated.run("load", simulated.write(f"{HOSTILE}.csv", HEADER, flight(), flight(delay=HOSTILE)))
    simulated.run("report")
    page = opened(simulated)
    page.locator(".map .role-mark path[aria-label*='airport: ATL']").first.hover(force=True)
    assert HOSTILE in page.locator("#vg-tooltip-element").text_content()
    assert f"{HOSTILE}.csv" in page.locator("td").all_text_contents()
    assert page.title() != "run" and page.locator("img").count() == 0
    assert page.locator("#findings .stale").count() == 1
