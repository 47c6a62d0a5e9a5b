"""The integer programme that chooses shifts, given what each turn's ground time is worth. HiGHS solves it."""

import highspy
import numpy as np
from scipy import sparse

from knockon.ml.retime.schedule import FIXED, MOST_STEPS, STEP_MIN, Legs, Limits

STEPS = np.arange(-2 * MOST_STEPS, 2 * MOST_STEPS + 1)  # By which a turn can change.


class Programme:
    """Its columns are each service's steps later, its steps earlier, and each step that a priced pair's turn can gain.

    A turn's first steps are worth most, so the solver takes them in order without being told to.
    """

    def __init__(self, legs: Legs, limits: Limits, priced: np.ndarray, move_cost: float) -> None:
        """`priced` are the rows of `limits` whose turns can pass on delay."""
        self._count = count = int(legs.service.max()) + 1
        self._is_open = STEPS[:-1] >= limits.least_steps[priced, None]
        pairs, step_rows = np.arange(len(limits.inbound)), np.repeat(priced, self._is_open.sum(axis=1))

        def ones(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
            return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape)

        def ground(turns: np.ndarray) -> np.ndarray:
            return np.bincount(legs.service[turns], minlength=count) - np.bincount(
                legs.inbound_service[turns], minlength=count
            )

        turns = ones(pairs, limits.outbound, (len(pairs), count)) - ones(pairs, limits.inbound, (len(pairs), count))
        shifts = sparse.vstack([turns, np.stack([ground(legs.is_day_turn), ground(legs.is_turn & legs.is_asked)])])
        steps = ones(step_rows, np.arange(len(step_rows)), (shifts.shape[0], len(step_rows)))
        matrix = sparse.hstack([shifts, -shifts, -steps], "csc")
        reach = np.where(np.arange(count) == FIXED, 0, MOST_STEPS)
        moving = move_cost * STEP_MIN * np.bincount(legs.service)
        programme = highspy.HighsLp()
        programme.num_row_, programme.num_col_ = matrix.shape
        programme.col_cost_ = np.concatenate([moving, moving, np.zeros(len(step_rows))])
        programme.col_lower_ = np.zeros(matrix.shape[1])
        programme.col_upper_ = np.concatenate([reach, reach, np.ones(len(step_rows))])
        programme.row_lower_ = np.append(limits.least_steps, [-np.inf] * 2)
        programme.row_upper_ = np.append(np.where(np.isin(pairs, priced), limits.least_steps, np.inf), [0, 0])
        programme.a_matrix_.start_, programme.a_matrix_.index_ = matrix.indptr, matrix.indices
        programme.a_matrix_.value_ = matrix.data
        self._budget_rows = (len(pairs), len(pairs) + 1)
        self._solver = _solver_of(programme)

    def solve(self, costs: np.ndarray, budget_min: float, tolerance: float) -> np.ndarray:
        """Each service's shift in minutes, proved to cost at most `tolerance` more than the best. `costs` is priced × STEPS."""
        relaxed, slopes = self._solver, np.diff(costs, axis=1)[self._is_open]
        columns = np.arange(2 * self._count)
        relaxed.changeColsCost(len(slopes), len(columns) + np.arange(len(slopes)), slopes)
        for row in self._budget_rows:
            relaxed.changeRowBounds(row, -np.inf, budget_min // STEP_MIN)
        relaxed.run()
        fractional = np.array(relaxed.getSolution().col_value)[columns]
        # But for the budget, every corner of the relaxed programme is whole, so the best whole plan is seldom far off.
        for is_near in (True, False):
            whole = _solver_of(relaxed.getLp())
            whole.changeColsIntegrality(len(columns), columns, np.ones(len(columns), np.uint8))
            whole.setOptionValue("mip_rel_gap", 0)
            whole.setOptionValue("mip_abs_gap", tolerance / 2)
            if is_near:
                whole.changeColsBounds(len(columns), columns, np.floor(fractional + 1e-6), np.ceil(fractional - 1e-6))
            whole.run()
            is_solved = whole.getModelStatus() == highspy.HighsModelStatus.kOptimal
            if is_solved and (not is_near or whole.getObjectiveValue() <= relaxed.getObjectiveValue() + tolerance):
                later, earlier = np.reshape(whole.getSolution().col_value[: len(columns)], (2, -1))
                return STEP_MIN * np.rint(later - earlier).astype(int)
        raise RuntimeError(f"HiGHS ended with {whole.modelStatusToString(whole.getModelStatus())}")


def _solver_of(programme: highspy.HighsLp) -> highspy.Highs:
    solver = highspy.Highs()
    solver.setOptionValue("output_flag", False)
    solver.passModel(programme)
    return solver
