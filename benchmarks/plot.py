"""Every ratio that has a target, in one picture."""

from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from genecircuits.plotting.style import COLOURS, use_style


def draw_ratios(folder: Path) -> None:
    """Draw ``speed.png`` from whichever tables of ratios are in the folder."""
    files = [folder / f"{name}.csv" for name in ("gradients", "training", "trials")]
    if not (tables := [pd.read_csv(file) for file in files if file.exists()]):
        return
    table = pd.concat(tables).dropna(subset="target")
    groups = table.groupby(table.work + " against " + table.peer, sort=False)
    use_style()
    figure, ax = plt.subplots(figsize=(8, 0.33 * len(groups) + 1.2))
    for place, (_, own) in enumerate(groups):
        heights = place + 0.5 * (own.reset_index().index + 0.5) / len(own) - 0.25
        ax.hlines(heights, own.target, own.ratio, color="#dddddd", linewidth=1, zorder=0)
        ax.scatter(own.target, heights, 20, "black", "|", label="target")
        for met, colour, mark in ((True, "blue", "o"), (False, "red", "X")):
            chosen = (own.ratio >= own.target).to_numpy() == met
            label = "met" if met else "missed"
            ax.scatter(own.ratio[chosen], heights[chosen], 22, COLOURS[colour], mark, label=label)
    ticks = [1, 2, 3, 5, 10, 20, 50, 100, 200, 500]
    ax.set(xscale="log", xlabel="the peer's time over ours; each mark is one size or network")
    ax.set_xticks(ticks, map(str, ticks))
    ax.minorticks_off()
    ax.set_yticks(range(len(groups)), [name for name, _ in groups])
    ax.axvline(1, color="black", linewidth=0.8, linestyle=":")
    ax.invert_yaxis()
    ax.legend(*(items[:3] for items in ax.get_legend_handles_labels()), loc="upper right")
    figure.savefig(folder / "speed.png", dpi=130)
