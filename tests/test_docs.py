import tomllib

from conftest import blocks

from knockon.flows.settings import Settings


def test_the_settings_page_shows_the_defaults_and_every_example_is_valid():
    examples = [Settings.model_validate(tomllib.loads(block)).model_dump() for block in blocks("toml")]
    [shown] = blocks("toml", "settings.md")
    assert Settings.model_validate(tomllib.loads(shown)).model_dump() == Settings().model_dump()
    assert examples.count(Settings().model_dump()) == 1


def test_the_queries_run(small):
    assert all("---" in small.run("sql", query).out for query in blocks("sql"))
