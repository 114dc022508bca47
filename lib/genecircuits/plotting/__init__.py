"""One look for every figure, and wiring diagrams."""

from genecircuits.plotting.diagrams import draw_circuit, draw_network
from genecircuits.plotting.style import (
    COLOURS,
    gene_colours,
    grid,
    network_colour,
    panel,
    use_style,
)

__all__ = [
    "COLOURS",
    "draw_circuit",
    "draw_network",
    "gene_colours",
    "grid",
    "network_colour",
    "panel",
    "use_style",
]
