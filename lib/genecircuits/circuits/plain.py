"""Rate laws that are ordinary Python functions, for what the symbolic form cannot say."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import autograd.numpy as anp
import numpy as np

from genecircuits.circuits.models import Dynamics, Parameter, W, k
from genecircuits.circuits.solvers import euler


class PlainModel(Dynamics):
    """Any ``function(levels, drive, parameters)`` in ``autograd.numpy`` that returns dy/dt.

    ``levels`` and ``drive`` have shape ``(batch, genes)``, and ``parameters`` is a dictionary by
    name. It trains through the plain solver, a few hundred times more slowly than a ``Model``, and
    cannot be saved or exported.
    """

    def __init__(
        self, function: Callable[..., Any], parameters: Sequence[Parameter] = (W, k)
    ) -> None:
        if not callable(function):
            raise TypeError(f"A model must be a Model or a function, not {function!r}.")
        self.name, self.function = getattr(function, "__name__", "plain"), function
        self._declare(parameters)

    def rhs(self, levels: Any, drive: Any, parameters: Mapping[str, Any]) -> Any:
        batch = anp.atleast_2d(levels)
        change = self.function(batch, np.broadcast_to(drive, batch.shape), parameters)
        if np.shape(change) != batch.shape:
            raise ValueError(f"{self.name} returned shape {np.shape(change)}, not {batch.shape}.")
        return anp.reshape(change, np.shape(levels))

    def solve(
        self, parameters: Mapping[str, Any], drive: np.ndarray, dt: float, reads: np.ndarray
    ) -> Any:
        """As ``compiled.solve``, for a population of one."""
        genes = np.shape(parameters["initial"])[-1]
        shapes = {name: p.shape(genes) for name, p in self.parameters.items()} | {
            "initial": (genes,)
        }
        own = {name: anp.reshape(parameters[name], shape) for name, shape in shapes.items()}
        padded = np.pad(drive, [(0, 0), (0, 0), (0, genes - drive.shape[2])])

        def rhs(levels: Any, t: float) -> Any:
            return self.rhs(levels, padded[round(t / dt) % len(padded)], own)

        return euler(rhs, own["initial"] + 0 * padded[0], dt, reads[-1])[reads][:, None]
