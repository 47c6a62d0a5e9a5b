"""A queue with one server."""

import numpy as np


def served_at(ready: np.ndarray, service: np.ndarray | float) -> np.ndarray:
    """When each customer is done, first come, first served. Queues lie along the last axis."""
    order = np.argsort(ready, axis=-1)
    service = np.take_along_axis(np.broadcast_to(service, ready.shape), order, axis=-1)
    work = np.cumsum(service, axis=-1)
    done = np.empty(ready.shape)
    start = np.maximum.accumulate(np.take_along_axis(ready, order, axis=-1) - work + service, axis=-1)
    np.put_along_axis(done, order, work + start, axis=-1)
    return done
