"""One look for every figure, and circuit diagrams."""

from genecircuits.plotting.diagrams import draw_circuit
from genecircuits.plotting.style import COLOURS, gene_colours, network_colour, panel, use_style

__all__ = ["COLOURS", "draw_circuit", "gene_colours", "network_colour", "panel", "use_style"]
