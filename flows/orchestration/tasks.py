"""Named tasks. They are few and coarse, as Prefect's SQLite locks under many."""

import re
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from knockon.warehouse.errors import PassingError

IS_FLOW: ContextVar[bool] = ContextVar("is_flow", default=False)


def as_task(name: str, work: Callable[[], None], retries: int, delay_s: float) -> None:
    """Outside knockon's flows this only does the work."""
    if not IS_FLOW.get():
        return work()
    from prefect import task
    from prefect.cache_policies import NO_CACHE

    return task(
        name=re.sub(r"[/%&<>]", " ", name),
        retries=retries,
        retry_delay_seconds=delay_s,
        retry_condition_fn=_may_pass,
        cache_policy=NO_CACHE,
        persist_result=False,
    )(work)()


def _may_pass(task: Any, task_run: Any, state: Any) -> bool:
    return isinstance(state.result(raise_on_failure=False), PassingError)
