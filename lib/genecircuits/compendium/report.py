"""A notebook's report: its parameters, tables, figure and claims, and where they came from."""

import json
import os
import platform
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

import networkx as nx
import pandas as pd
from IPython.display import HTML, Markdown, display
from matplotlib.figure import Figure

from genecircuits.compendium import parameters
from genecircuits.networks.published import NETWORKS, PUBLISHED, load_network, unreachable_networks
from genecircuits.networks.synthetic import STAND_IN_CORES, synthetic_network
from genecircuits.plotting.style import use_style

if TYPE_CHECKING:
    from genecircuits.circuits.circuit import Circuit

# The batch runner names a folder here. Without one, as in Jupyter, a report writes no files.
STAGING = "GENECIRCUITS_STAGING"
CLAIM_COLUMNS = ["notebook", "claim", "paper", "ours", "verdict"]
_PACKAGES = ["genecircuits", "autograd", "numpy", "scipy", "numba", "sympy", "networkx", "pandas"]


def verdict(criteria: Iterable[Any]) -> str:
    """All criteria met: reproduced. Some: partly. None: not reproduced. No criteria: not tested."""
    met = [bool(criterion) for criterion in criteria]
    if not met:
        return "not tested"
    return "reproduced" if all(met) else "partly" if any(met) else "not reproduced"


def say(text: str) -> None:
    """Show a sentence that holds computed numbers, as prose."""
    display(Markdown(text))


class Report:
    """Made in the cell after the parameters, as ``Report("circuits/fig1_switch", globals())``.

    It checks the parameters at once, sets the plotting style, and then collects the results.
    """

    def __init__(self, name: str, namespace: dict[str, Any]) -> None:
        self.name, self.parameters = name, parameters.from_namespace(namespace)
        self.synthetic = self.parameters.get("source") == "synthetic"
        self.missing: dict[str, str] = {}  # labels of the published networks that cannot be had
        self._claims: dict[str, list[str]] = {}
        self._checksums: dict[str, str] = {}
        use_style()

    def _path(self, ending: str) -> Path | None:
        folder = os.environ.get(STAGING)
        return Path(folder, Path(self.name).name + ending) if folder else None

    def networks(self) -> dict[str, nx.DiGraph]:
        """The networks of the ``source`` parameter, by label.

        Published ones that cannot be reached are left out and listed in ``missing``. If that is
        all of them, the first one's error is raised.
        """
        if self.synthetic:
            networks = [synthetic_network(core) for core in STAND_IN_CORES]
        else:
            errors = unreachable_networks()
            if len(errors) == len(NETWORKS):
                error = errors[NETWORKS[0]]
                raise type(error)(f'{error} Or use stand-ins, with source = "synthetic".')
            self.missing = {name: PUBLISHED[name].label for name in errors}
            for name, label in self.missing.items():
                print(f"{label} is not tested. {errors[name]}")
            networks = [load_network(name) for name in NETWORKS if name not in errors]
        for network in networks:
            self._checksums |= network.graph.get("checksums", {})
        return {network.graph["label"]: network for network in networks}

    def tables(self, **tables: pd.DataFrame) -> None:
        """Keep the plotted numbers with the figure, as CSV files. A named index is a column."""
        for name, table in tables.items():
            if path := self._path(f"_{name}.csv"):
                named = any(table.index.names)
                table.to_csv(path, index=named, float_format="%.6g", lineterminator="\n")

    def circuit(self, name: str, circuit: "Circuit") -> None:
        """Keep a learnt circuit with the figure."""
        if path := self._path(f"_{name}.json"):
            circuit.save(path)

    def figure(self, figure: Figure, suffix: str = "") -> None:
        """Keep a figure as PNG and PDF. One drawn from stand-ins is marked as such."""
        if self.synthetic:
            figure.suptitle("Synthetic stand-in networks: not the paper's data", color="firebrick")
        for ending, undated in ((".png", {}), (".pdf", {"CreationDate": None})):
            if path := self._path(suffix + ending):
                figure.savefig(path, dpi=160, metadata=undated)

    def claim(self, claim: str, paper: str, ours: str, criteria: Iterable[Any] = ()) -> None:
        """Set a claim beside our result. The verdict follows from which ``criteria`` hold."""
        if self.synthetic:
            ours, criteria = f"synthetic stand-ins only: {ours}", ()
        self._claims[claim] = [self.name, claim, paper, ours, verdict(criteria)]

    def finish(self) -> HTML:
        """Keep the claims and the provenance, and show the claims."""
        claims = pd.DataFrame(self._claims.values(), columns=CLAIM_COLUMNS)
        self.tables(claims=claims)
        if path := self._path("_provenance.json"):
            versions = {name: metadata.version(name) for name in _PACKAGES}
            provenance = {
                "notebook": self.name,
                "parameters": self.parameters,
                "seed": self.parameters.get("seed"),
                "versions": {"python": platform.python_version(), **versions},
                "data_checksums": self._checksums,
                "not_reached": list(self.missing),
            }
            path.write_text(json.dumps(provenance, indent=2) + "\n", encoding="utf-8")
        html = claims.drop(columns="notebook").to_html(index=False, justify="left", border=0)
        return HTML(html.replace("<td>", '<td style="text-align: left">'))
