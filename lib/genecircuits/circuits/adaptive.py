"""Accurate solutions by SciPy's adaptive solver, which judge circuits that Euler's method trained."""

from collections.abc import Mapping

import numpy as np
from scipy.integrate import solve_ivp

from genecircuits.circuits.models import Dynamics
from genecircuits.circuits.stimuli import Stimulus
from genecircuits.numerics import checks


def integrate(
    model: Dynamics, parameters: Mapping[str, np.ndarray], stimulus: Stimulus, times: np.ndarray
) -> np.ndarray:
    """Gene levels of shape ``(times, batch, genes)``.

    The solver must not step over a jump in an input, and each signal jumps at its own times. So
    each signal's stretch between two jumps is mapped onto [0, 1], and the batch crosses it
    together. After the last jump of all, the batch shares one clock.
    """
    batch, genes, inputs = len(stimulus), len(parameters["initial"]), stimulus.levels.shape[2]
    if inputs > genes:
        raise ValueError(f"A stimulus of {inputs} inputs needs as many genes, not {genes}.")
    checks.fits_in_memory("This solution", 3 * len(times) * batch * genes)
    drive = np.zeros((batch, genes))

    def cross(levels: np.ndarray, start: np.ndarray, end: np.ndarray, at: np.ndarray) -> np.ndarray:
        drive[:, :inputs] = stimulus.at(start)
        span = np.reshape(end - start, (-1, 1))

        def rhs(_: float, y: np.ndarray) -> np.ndarray:
            return (span * model.rhs(y.reshape(batch, genes), drive, parameters)).ravel()

        with np.errstate(all="ignore"):
            if not np.isfinite(rhs(0, levels)).all():  # from such a start, solve_ivp never returns
                raise FloatingPointError("The circuit's rate law is not finite at its gene levels.")
            solution = solve_ivp(rhs, (0, 1), levels.ravel(), t_eval=at, rtol=1e-7, atol=1e-9)
        if not solution.success:
            raise FloatingPointError(f"The circuit's equations diverge: {solution.message}")
        return solution.y.T.reshape(-1, batch, genes)

    levels, now = np.tile(parameters["initial"], (batch, 1)), 0.0
    states, last_jump = np.empty((len(times), batch, genes)), stimulus.starts.max()
    for index, time in enumerate(times):
        if now >= last_jump and time > now:
            at = (times[index:] - now) / (times[-1] - now)
            states[index:] = cross(levels, np.array(now), times[-1], at)
            break
        bounds = np.column_stack([np.clip(stimulus.starts, now, time), np.full(batch, time)])
        for start, end in zip(bounds.T[:-1], bounds.T[1:], strict=True):
            if (end > start).any():
                levels = cross(levels, start, end, np.ones(1))[0]
        states[index], now = levels, time
    return states
