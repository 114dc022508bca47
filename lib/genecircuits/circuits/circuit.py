"""A circuit: a rate law with values for its parameters."""

import os
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from genecircuits.circuits.adaptive import integrate
from genecircuits.circuits.models import ADDITIVE, Model
from genecircuits.circuits.stimuli import Stimulus, constant
from genecircuits.circuits.task import Score, Task, checked_times
from genecircuits.numerics import checks
from genecircuits.numerics.parallel import generator

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

INITIAL_LEVEL = 0.1
_SCORING = 99  # a random stream from which neither training nor design draws


@dataclass(frozen=True, eq=False, repr=False)
class Circuit:
    """Genes that regulate each other. The first takes the input; the last is the output.

    ``parameters`` needs "weights", where ``weights[i, j]`` is the effect of gene j on gene i.
    The model's other parameters, "initial" levels and the output's "scale" have defaults.

    >>> toggle = Circuit({"weights": [[0, -8], [-8, 0]]})
    >>> toggle.predict([0.0, 2.0], 20.0).round(2)
    array([[0.19, 0.  ]])
    """

    parameters: Mapping[str, np.ndarray]
    model: Model = ADDITIVE
    _: KW_ONLY
    history: np.ndarray = field(default_factory=lambda: np.empty(0))  # the cost at each iteration
    held_out: Score | None = None  # from design: the score on inputs that played no part in it
    tradeoff: "pd.DataFrame | None" = None  # from design: the candidates, by λ, links and error

    def __post_init__(self) -> None:
        shape = np.shape(self.parameters.get("weights", ()))
        if len(shape) != 2 or shape[0] != shape[1] or not shape[0]:
            raise ValueError(f"A circuit needs a square matrix of weights, not shape {shape}.")
        values = starting_values(self.model, shape[0])
        for name, given in self.parameters.items():
            checks.one_of("parameter", name, values)
            value, wanted = np.array(given, dtype=float), values[name].shape
            if value.shape != wanted or not np.isfinite(value).all():
                raise ValueError(f"{name} must be finite numbers of shape {wanted}.")
            values[name] = value
        for name, parameter in self.model.parameters.items():
            if parameter.kind != "real" and (values[name] < 0).any():
                raise ValueError(f"{name} cannot be negative in the {self.model.name} model.")
            if parameter.kind == "symmetric" and (values[name] != values[name].T).any():
                raise ValueError(f"{name} must be symmetric in the {self.model.name} model.")
        object.__setattr__(self, "parameters", values)

    @property
    def weights(self) -> np.ndarray:
        return self.parameters["weights"]

    @property
    def rates(self) -> np.ndarray:
        return self.parameters["rates"]

    @property
    def initial(self) -> np.ndarray:
        return self.parameters["initial"]

    @property
    def scale(self) -> float:
        return float(self.parameters["scale"])

    @property
    def genes(self) -> int:
        return len(self.weights)

    @property
    def links(self) -> int:
        return int(np.count_nonzero(self.weights))

    @property
    def signs(self) -> np.ndarray:
        """+1 where a link activates, -1 where it represses, and 0 where there is none."""
        return self.model.signs(self.parameters)

    def simulate(self, inputs: Stimulus | ArrayLike, times: ArrayLike) -> np.ndarray:
        """Gene levels, ``(times, batch, genes)``, for a stimulus or an array of constant levels."""
        stimulus = inputs if isinstance(inputs, Stimulus) else constant(inputs)
        return integrate(self.model, self.parameters, stimulus, checked_times(times))

    def predict(self, inputs: Stimulus | ArrayLike, times: ArrayLike) -> np.ndarray:
        """The output, ``(times, batch)``: the last gene's level times the scale."""
        return self.scale * self.simulate(inputs, times)[..., -1]

    def score(self, task: Task, seed: int = 0, size: int = 1000) -> Score:
        """The task's pass rule, on ``size`` fresh inputs and with an adaptive solver."""
        checks.whole(1, size=size)
        return task.judge(self.predict, generator(seed, _SCORING), size)

    def with_values(self, **parameters: ArrayLike) -> "Circuit":
        """A copy in which some parameters have other values."""
        changed = {name: np.asarray(value) for name, value in parameters.items()}
        return Circuit({**self.parameters, **changed}, self.model)

    def pruned(self, below: float = 1.0) -> "Circuit":
        """A copy without the links whose weight is smaller, in absolute value, than ``below``."""
        checks.positive(or_zero=True, below=below)
        return self.with_values(weights=np.where(abs(self.weights) < below, 0.0, self.weights))

    def without_link(self, regulator: int, target: int) -> "Circuit":
        """A copy with one link knocked out. Genes are numbered from 1, as in the diagrams."""
        weights = self.weights.copy()
        weights[self._place(target), self._place(regulator)] = 0
        return self.with_values(weights=weights)

    def without_gene(self, gene: int, held_at: float = 0.0) -> "Circuit":
        """A copy in which a gene is knocked out, or else held at a fixed level."""
        chosen = np.arange(self.genes) == self._place(gene)
        held = self.with_values(
            rates=self.rates * ~chosen, initial=np.where(chosen, held_at, self.initial)
        )
        if self.model.rhs(np.where(chosen, held_at, 1.0), 1.0, held.parameters)[chosen] != 0:
            raise ValueError(
                f"In the {self.model.name} model, a rate of 0 does not hold a gene still."
            )
        return held

    def _place(self, gene: int) -> int:
        if gene not in range(1, self.genes + 1):
            raise ValueError(
                f"There is no gene {gene!r}: they are numbered from 1 to {self.genes}."
            )
        return int(gene) - 1

    def to_networkx(self) -> "nx.DiGraph":
        """Genes 1 to n, with an edge from regulator to target that has a "weight" and a "sign"."""
        import networkx as nx

        graph, signs = nx.DiGraph(), self.signs
        graph.add_nodes_from(range(1, self.genes + 1))
        for i, j in np.argwhere(self.weights).tolist():
            graph.add_edge(j + 1, i + 1, weight=float(self.weights[i, j]), sign=int(signs[i, j]))
        return graph

    def table(self) -> "pd.DataFrame":
        """The parameters with a row a gene; "weights from 2" is gene 2's effect on that gene."""
        import pandas as pd

        columns: dict[str, np.ndarray] = {}
        for name, value in self.parameters.items():
            if value.ndim == 2:
                columns |= {f"{name} from {j}": column for j, column in enumerate(value.T, 1)}
        columns |= {name: value for name, value in self.parameters.items() if value.ndim == 1}
        columns["output scale"] = np.append(np.zeros(self.genes - 1), self.scale)
        return pd.DataFrame(columns, index=pd.RangeIndex(1, self.genes + 1, name="gene"))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the equation and parameters as JSON, for ``load_circuit``."""
        from genecircuits.circuits.storage import save_circuit

        save_circuit(self, path)

    def to_sbml(self, path: str | os.PathLike[str]) -> None:
        """Write the circuit as SBML Level 3, for other simulators."""
        from genecircuits.circuits.sbml import write_sbml

        write_sbml(self, path)

    def __repr__(self) -> str:
        verdict = f"; {self.held_out}" if self.held_out else ""
        return (
            f"<Circuit: {self.genes} genes, {self.links} links, {self.model.name} model{verdict}>"
        )


def starting_values(model: Model, genes: int) -> dict[str, np.ndarray]:
    values = {name: np.full(p.shape(genes), p.start) for name, p in model.parameters.items()}
    return values | {"initial": np.full(genes, INITIAL_LEVEL), "scale": np.array(1.0)}
