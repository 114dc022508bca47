"""Circuit diagrams: activation is an arrow, repression a bar, and a stronger link is thicker."""

from typing import TYPE_CHECKING, Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, Polygon

from genecircuits.plotting.style import gene_colours

if TYPE_CHECKING:
    from genecircuits.circuits.circuit import Circuit

_INK = "#333333"

# Points in the plane are complex numbers here: multiplying by 1j turns a quarter circle.


def _curve(source: complex, target: complex, radius: float) -> np.ndarray:
    """A link's path, from the edge of one gene to just short of another."""
    if source == target:
        outward = source / abs(source)
        turn = np.exp(1j * np.linspace(-np.pi, np.pi, 200))
        path = source + outward * radius * (1.45 + 0.85 * turn)
    else:  # bowed to its right, so that a link and its reverse lie apart
        s = np.linspace(0, 1, 200)
        path = source + (target - source) * (s - 0.36j * s * (1 - s))
    return path[(abs(path - source) > radius) & (abs(path - target) > 1.25 * radius)]


def _draw_link(ax: Axes, path: np.ndarray, sign: int, strength: float) -> None:
    tip, size = path[-1], 0.18 + 0.05 * strength
    shaft = path[: np.flatnonzero(abs(path - tip) > 0.8 * size)[-1] + 1] if sign > 0 else path
    heading = tip - (shaft[-1] if sign > 0 else path[-3])
    heading /= abs(heading)
    line: dict[str, Any] = {
        "color": _INK,
        "linewidth": 0.8 + 1.2 * strength,
        "solid_capstyle": "butt",
    }
    ax.plot(shaft.real, shaft.imag, **line)
    if sign > 0:
        head = tip + size * heading * np.array([0, -1 + 0.45j, -1 - 0.45j])
        ax.add_patch(Polygon(np.column_stack([head.real, head.imag]), color=_INK, linewidth=0))
    else:
        bar = tip + size * heading * np.array([0.6j, -0.6j])
        ax.plot(bar.real, bar.imag, **line)


def draw_circuit(circuit: "Circuit", ax: Axes | None = None) -> Axes:
    """Draw the genes on a circle, clockwise from the input (blue) to the output (red)."""
    ax = ax or plt.subplots(figsize=(3, 3))[1]
    n = circuit.genes
    places = np.exp(1j * (1.5 * np.pi - (2 * np.arange(n) + 1) * np.pi / n))
    radius = min(0.27, 1.3 / n)
    strengths, signs = abs(circuit.weights) / (abs(circuit.weights).max() or 1), circuit.signs
    for i, j in np.argwhere(circuit.weights):
        _draw_link(ax, _curve(places[j], places[i], radius), signs[i, j], strengths[i, j])
    for gene, (place, colour) in enumerate(zip(places, gene_colours(n), strict=True), 1):
        ax.add_patch(Circle((place.real, place.imag), radius, color=colour, zorder=3))
        ax.text(
            place.real,
            place.imag,
            str(gene),
            color="white",
            weight="bold",
            ha="center",
            va="center_baseline",
        )
    reach, margin = places * (1 + 1.45 * radius), radius + 0.08
    ax.update_datalim([(z.real + way, z.imag + way) for z in reach for way in (-margin, margin)])
    ax.margins(0)
    ax.set_aspect("equal", adjustable="datalim")
    ax.set_axis_off()
    return ax
