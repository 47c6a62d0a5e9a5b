"""A stochastic cell model of boarding an A320 through its front door.

The aisle is a line of 0.4 m cells that each hold one passenger. Nobody overtakes, so a passenger's path depends only on
those before, and is worked out cell by cell instead of tick by tick.
"""

import numpy as np

from knockon.ml.compiling import compiled
from knockon.ml.parallel import in_parallel

STRATEGIES = ("random", "back to front", "optimised blocks", "outside in", "reverse pyramid", "individual order")
ROWS, SEATS_A_ROW = 29, 6
PASSENGERS = 148  # 85% of the seats.
STEP_S, STEPS = 20, 30
OBSERVATIONS = ("entered", "seated", "seated in the rear half", "seated at a window", "complexity")
_CELLS_A_ROW, _ENTRY_CELLS, _CELL_S = 2, 4, 0.5
_MEAN_GAP_S = 3.7
_CONFORMANCE = 0.85
_STOWING_SHAPE, _STOWING_SCALE_S = 1.7, 16.0
_MOVEMENT_S = 2.4
_RUNS_A_BATCH = 2500


def _groups(strategy: str) -> np.ndarray:
    """For each seat, when it is called. A seat is row × 6 + side × 3 + depth, where depth 0 is the window."""
    row, place = np.divmod(np.arange(ROWS * SEATS_A_ROW), SEATS_A_ROW)
    side, depth = np.divmod(place, 3)
    from_back = ROWS - 1 - row
    block = from_back * 6 // ROWS
    return {
        "random": 0 * row,
        "back to front": block,
        "optimised blocks": block % 2 * 3 + block // 2,  # Every other block, so that each has room.
        "outside in": depth,
        "reverse pyramid": depth + from_back * 3 // ROWS,
        "individual order": ((depth * 2 + side) * 2 + from_back % 2) * ROWS + from_back,
    }[strategy].astype(float)


@compiled()
def movements_to_sit(depth: int, middle_is_taken: bool, aisle_is_taken: bool) -> int:
    """Those in the way step out and back."""
    in_middle, in_aisle = depth == 0 and middle_is_taken, depth < 2 and aisle_is_taken
    return 9 if in_middle and in_aisle else 5 if in_middle else 4 if in_aisle else 1


@compiled()
def _complexity(window_is_taken: bool, middle_is_taken: bool, aisle_is_taken: bool) -> int:
    """The movements that a half row's empty seats would now cost, beyond sitting down."""
    for_window = 0 if window_is_taken else movements_to_sit(0, middle_is_taken, aisle_is_taken) - 1
    return for_window + (0 if middle_is_taken else movements_to_sit(1, middle_is_taken, aisle_is_taken) - 1)


@compiled()
def board(seats: np.ndarray, at_door_s: np.ndarray, stowing_s: np.ndarray, seen: np.ndarray) -> float:
    """When the last passenger sits. `seen` gets the change in each observation at each step."""
    free_at = np.zeros(_ENTRY_CELLS + ROWS * _CELLS_A_ROW)
    taken = np.zeros((ROWS * 2, 3), np.bool_)
    end = 0.0
    for passenger, seat in enumerate(seats):
        row, half_row, depth = seat // SEATS_A_ROW, taken[seat // 3], seat % 3
        time = entered = max(at_door_s[passenger], free_at[0])
        goal = _ENTRY_CELLS + row * _CELLS_A_ROW
        for cell in range(1, goal + 1):
            time = free_at[cell - 1] = max(time + _CELL_S, free_at[cell])
        time += stowing_s[passenger] + _MOVEMENT_S * movements_to_sit(depth, half_row[1], half_row[2])
        free_at[goal], end = time, max(end, time)
        before, half_row[depth] = _complexity(half_row[0], half_row[1], half_row[2]), True
        if entered < STEP_S * len(seen):
            seen[int(entered // STEP_S), 0] += 1
        if time < STEP_S * len(seen):
            step = seen[int(time // STEP_S)]
            step[1] += 1
            step[2] += row >= ROWS // 2
            step[3] += depth == 0
            step[4] += _complexity(half_row[0], half_row[1], half_row[2]) - before
    return end


@compiled()
def _board_all(seats: np.ndarray, at_door_s: np.ndarray, stowing_s: np.ndarray, seen: np.ndarray) -> np.ndarray:
    return np.array([board(seats[run], at_door_s[run], stowing_s[run], seen[run]) for run in range(len(seats))])


def simulate(strategy: str, runs: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Each run's boarding time, and its runs × steps × observations, each as it stands at the step's end."""
    groups = _groups(strategy)
    order = np.unique(groups, return_inverse=True)[1]

    def batch(first: int) -> tuple[np.ndarray, np.ndarray]:
        random = np.random.default_rng([seed, STRATEGIES.index(strategy), first])
        shape = (min(_RUNS_A_BATCH, runs - first), PASSENGERS)
        seats = random.random((shape[0], len(groups))).argsort(axis=1)[:, :PASSENGERS]
        # Some passengers miss their call, and join the queue anywhere.
        called = np.where(
            random.random(shape) < _CONFORMANCE,
            order[seats] + random.random(shape),
            random.random(shape) * (order.max() + 1),
        )
        seats = np.take_along_axis(seats, called.argsort(axis=1), axis=1)
        seen = np.zeros((shape[0], STEPS, len(OBSERVATIONS)), dtype=np.float32)
        at_door = random.exponential(_MEAN_GAP_S, shape).cumsum(axis=1)
        return _board_all(seats, at_door, _STOWING_SCALE_S * random.weibull(_STOWING_SHAPE, shape), seen), seen.cumsum(
            axis=1
        )

    ends, seen = zip(*in_parallel(batch, range(0, runs, _RUNS_A_BATCH)), strict=True)
    return np.concatenate(ends), np.concatenate(seen)
