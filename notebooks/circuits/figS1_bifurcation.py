# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#     notebook_metadata_filter: -jupytext.text_representation.jupytext_version
#     text_representation:
#       extension: .py
#       format_name: percent
#       format_version: '1.3'
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The oscillator's cost plunges as training crosses a Hopf bifurcation
#
# *Figure S1 of Hiscock (2019), "Adapting machine-learning algorithms to design gene circuits",
# [BMC Bioinformatics](https://doi.org/10.1186/s12859-019-2788-3).*
#
# While an oscillator trains, its cost lingers and then plunges. The paper reads the plunge as the
# moment at which oscillations are born. You will learn how a Jacobian's eigenvalues locate that
# moment, and test whether the two coincide.

# %% tags=["parameters"]
seed: int = 0
runs: int = 10
iterations: int = 2000

# %%
import autograd
import genecircuits as gc
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from genecircuits.circuits import compiled
from genecircuits.notebook import Report
from genecircuits.plotting import COLOURS, panel
from scipy import optimize

report = Report("circuits/figS1_bifurcation", globals())

# %% [markdown]
# ## Stability from eigenvalues
#
# At a steady state $y^*$, nothing changes. A small disturbance $u$ obeys $\dot u = J u$, where
# $J_{ij} = \partial \dot y_i / \partial y_j$ is the Jacobian, so it is a sum of terms $e^{\mu t}$
# over $J$'s eigenvalues $\mu$. A complex pair makes it spiral, at the angular frequency
# $\operatorname{Im} \mu$. The spiral shrinks if $\operatorname{Re} \mu < 0$ and grows if
# $\operatorname{Re} \mu > 0$. Crossing from one to the other is a *Hopf bifurcation*.
#
# We look for the steady state near the middle of the circuit's own path, and autograd supplies $J$.


# %%
def leading_eigenvalue(circuit):
    def rhs(levels):
        return circuit.model.rhs(levels, 0.0, circuit.parameters)

    path = compiled.solve(
        circuit.model, circuit.parameters, np.zeros((1, 1, 1)), 0.01, range(1000, 4000, 10)
    )
    steady = optimize.root(rhs, path.mean(axis=(0, 1)))
    if not steady.success:
        return complex(np.nan, np.nan)
    eigenvalues = np.linalg.eigvals(autograd.jacobian(rhs)(steady.x))
    return complex(eigenvalues[eigenvalues.real.argmax()])


repressilator = np.roll(np.eye(3), 1, axis=0)
{
    strength: np.round(
        leading_eigenvalue(gc.Circuit({"weights": -strength * repressilator})), 2
    ).item()
    for strength in (5, 20, 100)
}

# %% [markdown]
# A ring of three repressors, for example, spirals into its steady state if they are weak, and out of
# it if they are strong.
#
# ## Watching training
#
# We train with the paper's settings, and take the leading eigenvalue every five iterations.

# %%
task = gc.tasks.oscillator()


def follow(run):
    circuits = []
    final = gc.train(task, 3, iterations, seed=run, settings=gc.PAPER, watch=circuits.append)
    marks = np.arange(1, iterations, 5)  # circuits[n - 1] is the one whose cost is history[n]
    mu = np.array([leading_eigenvalue(circuits[n - 1]) for n in marks])
    table = pd.DataFrame(
        {
            "run": run,
            "iteration": marks,
            "cost": final.history[marks],
            "growth": mu.real,
            "frequency": abs(mu.imag),
        }
    )
    return table, {n: circuits[n - 1] for n in marks}, final


followed = report.sweep(follow, range(seed, seed + runs))
tables, snapshots, finals = (
    dict(enumerate(column, seed)) for column in zip(*followed, strict=True)
)
training = pd.concat(tables.values())

# %% [markdown]
# The best that a constant output can do is the target's variance: that is the plateau. We mark when
# the cost first falls 20%, 50% and 80% of the way from there to zero, and when the steady state first
# turns into a growing spiral.

# %%
plateau = task.draw(np.random.default_rng(seed), 1)[1].var()


def landmarks(table):
    def first(condition):
        return table.iteration[condition].min()

    falls = {
        f"fallen_{part}%": first(table.cost < plateau * (1 - part / 100)) for part in (20, 50, 80)
    }
    return falls | {"hopf": first((table.growth > 0) & (table.frequency > 0))}


events = pd.DataFrame({run: landmarks(table) for run, table in tables.items()}).T.rename_axis("run")
events["oscillates"] = [
    final.score(task).errors["period error"] < 0.05 for final in finals.values()
]
events

# %% [markdown]
# We draw the oscillating run whose fall comes at the median time.

# %%
good = events[events.oscillates].dropna().sort_values("fallen_50%")
typical = good.index[len(good) // 2] if len(good) else seed
report.circuit("oscillator", finals[typical])
finals[typical].table().round(2)

# %% [markdown]
# ## The figure

# %%
table, times = tables[typical], np.linspace(0, 60, 601)
moments = [*events.loc[typical, ["fallen_20%", "fallen_50%"]].dropna(), table.iteration.iloc[-1]]
traces = pd.concat(
    pd.DataFrame(
        {
            "iteration": int(n),
            "time": times,
            "output": snapshots[typical][n].predict(0, times)[:, 0],
        }
    )
    for n in moments
)
report.tables(training=training, events=events, traces=traces, parameters=finals[typical].table())

# %%
figure, axes = plt.subplot_mosaic(
    [["cost", "traces"], ["cost", "traces"], ["growth", "runs"], ["frequency", "runs"]],
    figsize=(10, 6.5),
    width_ratios=[1.3, 1],
)
hopf = events.hopf[typical]
labels = {"cost": "cost", "growth": "Re μ", "frequency": "Im μ"}
for column, level in (("cost", plateau), ("growth", 0), ("frequency", 1)):
    ax = axes[column]
    ax.plot(table.iteration, table[column], color=COLOURS["blue"])
    ax.axhline(level, color="0.6", linestyle=":")
    ax.axvline(hopf, color=COLOURS["red"], linestyle="--", label="Hopf bifurcation")
    ax.set(ylabel=labels[column], xlim=(0, np.nanmin([3 * hopf, iterations])))
ax.set_xlabel("iteration")
axes["cost"].set_ylim(0, 1.5 * plateau)
axes["cost"].legend()
panel(axes["cost"], "a", "The cost")
panel(axes["growth"], "b", "The leading eigenvalue μ")

ax = axes["traces"]
for (n, trace), colour in zip(
    traces.groupby("iteration"), ["grey", "orange", "blue"], strict=False
):
    ax.plot(trace.time, trace.output, color=COLOURS[colour], label=str(n))
ax.axvline(20, color="black", linestyle=":", linewidth=1)
ax.set(xlabel="time", ylabel="scaled output", ylim=(0, 1.4))
ax.legend(title="iteration", ncols=3, loc="upper right")
panel(ax, "c", "The output as it learns")

ax = axes["runs"]
ax.vlines(good.hopf, good["fallen_20%"], good["fallen_80%"], color="0.6")
ax.scatter(good.hopf, good["fallen_50%"], color="black", s=15, zorder=3)
ax.axline((0, 0), slope=1, color=COLOURS["red"], linestyle="--")
ax.set(xlabel="iteration of the bifurcation", ylabel="iterations of the fall")
panel(ax, "d", "Every oscillating run")
report.figure(figure)

# %% [markdown]
# **a, b** One run. The dotted lines are the plateau, the edge of stability and the wanted frequency.
# **c** Its output early in the fall, half-way down, and at the end; the cost sees only up to the dotted
# line. **d** Each bar spans a run's fall from 20% to 80%, with a dot at 50%. A bar that touches the
# dashed line contains its bifurcation.
#
# ## The paper's claims
#
# | claim | our criteria |
# | --- | --- |
# | The cost drops precipitously | in half the oscillating runs, the fall from 20% to 80% takes under a tenth of the training |
# | The drop is a bifurcation | in half the oscillating runs, the Hopf bifurcation lies within that fall; in half, it comes no later than the fall's midpoint |

# %%
duration = good["fallen_80%"] - good["fallen_20%"]
within, lag = (
    good.hopf.between(good["fallen_20%"], good["fallen_80%"]),
    good.hopf - good["fallen_50%"],
)
report.claim(
    "The oscillator's cost drops precipitously",
    paper="at a certain point",
    ours=f"the fall takes a median of {duration.median():.0f} of {iterations:,} iterations, in the {len(good)} of {runs} runs that oscillate",
    criteria=[duration.median() < iterations / 10] if len(good) else [],
)
report.claim(
    "The drop marks a bifurcation to oscillations",
    paper="inferred from the cost alone",
    ours=f"a Hopf bifurcation lies within the fall in {within.sum()} of {len(good)} runs, a median of {lag.median():+.0f} iterations from its midpoint",
    criteria=[within.mean() >= 0.5, lag.median() <= 0] if len(good) else [],
)
report.finish()

# %% [markdown]
# ## Where we depart from the paper
#
# The paper shows the cost alone. The eigenvalues are our test of its reading.
#
# ## Exercises
#
# Predict first, then run.
#
# **1.** The cost only looks as far as $t = 20$. Could a circuit that has *not* bifurcated score well?
# Find the lowest cost of any circuit whose steady state is still stable.
#
# <details><summary>Solution</summary>
#
# ```python
# print(f"plateau {plateau:.3f}; best stable circuit {training.cost[training.growth < 0].min():.3f}")
# ```
#
# It gets part of the way down, since a shrinking spiral can fit the first period or two. So a falling
# cost is no proof of an oscillator, and the pass rule looks ten times further ahead.
#
# </details>
#
# **2.** Weaken all the learnt oscillator's links by the same factor. What happens to the eigenvalue?
#
# <details><summary>Solution</summary>
#
# ```python
# clock = finals[typical]
# for factor in (1, 0.7, 0.4, 0.1):
#     print(factor, f"{leading_eigenvalue(clock.with_values(weights=factor * clock.weights)):.2f}")
# ```
#
# Without links each gene simply decays, so the eigenvalues head for minus the rates, and the circuit
# goes back through its bifurcation on the way.
#
# </details>
