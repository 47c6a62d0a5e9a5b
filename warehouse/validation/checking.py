"""The worker that runs Great Expectations."""

import copy
import sys
from functools import cache
from types import ModuleType
from typing import Any

import pyarrow as pa

from knockon.warehouse.validation.suites import Rule


@cache
def _batches() -> Any:
    """Great Expectations fails on DuckDB through SQLAlchemy, so it gets each rule's column through pandas."""
    _spare_imports()
    import great_expectations as gx
    from great_expectations.execution_engine import pandas_execution_engine

    pandas_execution_engine.HASH_THRESHOLD = 0  # Fingerprinting a batch takes as long as checking it.
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = {"globally": False}
    return (
        context.data_sources.add_pandas("marts")
        .add_dataframe_asset("rows")
        .add_batch_definition_whole_dataframe("batch")
    )


class _Unused(ModuleType):
    """Stands in for a library whose names are only mentioned, in annotations. To call any of them fails."""

    def __getattr__(self, name: str) -> None:
        if name.startswith("__"):
            raise AttributeError(name)


def _spare_imports() -> None:
    """Almost half of its start-up goes to libraries that none of our expectations uses."""
    sys.modules["sqlalchemy"] = None  # type: ignore[assignment]
    sys.modules.update({name: _Unused(name) for name in ("scipy", "altair")})
    # A quarter of the rest goes to pydantic's deep copies of inherited fields, for each of its hundreds of classes.
    from pydantic.v1 import main

    main.smart_deepcopy = _copy_fields  # type: ignore[assignment]


def _copy_fields(fields: dict[str, Any]) -> dict[str, Any]:
    """As deep as a subclass changes them: it configures each field, and adds validators."""
    copies = {name: copy.copy(field) for name, field in fields.items()}
    for field in copies.values():
        field.field_info, field.class_validators = copy.copy(field.field_info), dict(field.class_validators)
        field.sub_fields = field.sub_fields and list(field.sub_fields)
    return copies


def prepare() -> None:
    _batches()


def check(rows: pa.Table, rules: list[Rule]) -> list[tuple[int, list[int]]]:
    """For each rule and its column: how many rows break it, and the positions of the first of them."""
    batch = _batches().get_batch({"dataframe": rows.to_pandas()})
    import great_expectations as gx

    expectations = [
        getattr(gx.expectations, rule.expectation)(column=column, **rule.arguments)
        for column, rule in zip(rows.column_names, rules, strict=True)
    ]
    suite, found = gx.ExpectationSuite("suite", expectations=expectations), {}
    if batch.validate(suite, result_format="BOOLEAN_ONLY").success:  # Which takes half the time.
        return [(0, [])] * len(rules)
    for outcome in batch.validate(suite).results:
        # A check that crashed is reported as a failure too, but without any count.
        if "unexpected_count" not in outcome.result:
            raise RuntimeError(outcome.exception_info)
        positions = [] if outcome.success else list(map(int, outcome.result["partial_unexpected_index_list"]))
        found[outcome.expectation_config.kwargs["column"]] = (outcome.result["unexpected_count"], positions)
    return [found[column] for column in rows.column_names]
