"""The shape of the dbt project."""

import yaml
from conftest import ROOT

from knockon.flows.declaring import Job, commands
from knockon.warehouse.store.schema import source_tables

MODELS = ROOT / "warehouse/models"
LAYERS = ["staging", "intermediate", "marts", "features", "ops"]
JOBS = [command for command in commands().values() if issubclass(command, Job)]


def test_layers_depend_one_way(_blank):
    layer = {file.stem: LAYERS.index(file.relative_to(MODELS).parts[0]) for file in MODELS.rglob("*.sql")}
    links = _blank.rows("select name, unnest(parents) from ops.dbt_models")
    assert len(links) > 50
    assert [(model, parent) for model, parent in links if layer[parent] > layer[model] or layer[model] == 0] == []


def test_every_mart_and_feature_tests_its_key():
    for file in [*MODELS.glob("marts/*/*.sql"), *MODELS.glob("features/*.sql")]:
        [model] = yaml.safe_load(file.with_suffix(".yml").read_text())["models"]
        assert "unique" in str([part.get("data_tests") for part in (model, *model["columns"])]), file.stem


def test_every_job_is_an_exposure_and_every_results_table_has_a_job():
    files = [yaml.safe_load(file.read_text()) for file in MODELS.glob("jobs/*.yml")]
    assert {exposure["name"] for file in files for exposure in file["exposures"]} == {job.identifier() for job in JOBS}
    tables = {table.name for table in source_tables() if table.schema == "results"}
    assert tables - {name for job in JOBS for name in job.writes} == {"runs", "metrics", "findings", "models"}


def test_a_jobs_raw_tables_follow_from_dbts_lineage(_blank):
    sources = dict(_blank.rows("select job, list(distinct source) from ops.job_inputs group by job"))
    assert {"flights", "weather", "series_settings"} <= set(sources["network"]) and "surface" not in sources["network"]
    assert {"flights", "surface", "layouts", "weather"} <= set(sources["taxi"]) and "boarding" not in sources
