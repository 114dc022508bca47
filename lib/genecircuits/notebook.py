"""What a notebook imports besides the science."""

from genecircuits.compendium.report import Report, say

__all__ = ["Report", "say"]
