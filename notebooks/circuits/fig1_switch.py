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
# # Gradient descent finds a genetic switch, and an L1 penalty makes it simple
#
# *Figure 1 of Hiscock (2019), "Adapting machine-learning algorithms to design gene circuits",
# [BMC Bioinformatics](https://doi.org/10.1186/s12859-019-2788-3).*
#
# We usually start from a circuit and ask what it does. Here we start from a behaviour, a sharp
# switch, and ask which circuit does it. You will learn how to differentiate through an ODE solver,
# how that gradient designs a circuit, and how a penalty strips it to the links that matter.
# [Lesson 1](../tutorials/lesson1_switch.ipynb) is a gentler start.

# %% tags=["parameters"]
seed: int = 0
runs: int = 8  # independent repeats of the whole procedure
iterations: int = 1000  # in each of its three phases
penalties: list[float] = [0.0001, 0.001, 0.003, 0.01, 0.03]  # values of lambda

# %%
import autograd
import autograd.numpy as np
import genecircuits as gc
import matplotlib.pyplot as plt
import pandas as pd
from genecircuits.notebook import Report, say
from genecircuits.plotting import COLOURS, draw_circuit, gene_colours, panel

report = Report("circuits/fig1_switch", globals())

# %% [markdown]
# ## A circuit is a matrix
#
# Gene $i$ makes its protein at a rate set by its regulators, and the protein decays:
#
# $$\frac{dy_i}{dt} = k_i \Big( \varphi\big(\textstyle\sum_j W_{ij}\, y_j\big) + I_i - y_i \Big),
# \qquad \varphi(u) = \frac{1}{1 + e^{-u}}.$$
#
# Gene $j$ activates gene $i$ if $W_{ij} > 0$ and represses it if $W_{ij} < 0$. An outside signal
# $I$ drives the first of three genes, and we read the last at $t = 3$. Here every rate $k_i$ is 1.
# Euler's method solves the equation, for many signal levels at once, in a loop.


# %%
def output(W, levels):
    """The last gene at t = 3, for each level of the signal."""
    signal = np.outer(levels, [1, 0, 0])
    y = np.full(signal.shape, 0.1)
    for _ in range(300):
        y = y + 0.01 * (1 / (1 + np.exp(-y @ W.T)) + signal - y)
    return y[:, -1]


# %% [markdown]
# ## The cost has a gradient
#
# A switch is off below a signal of 1 and on above it. The cost $C$ is the mean squared distance
# from that ideal. The solver is only additions, products and exponentials, so autograd can apply
# the chain rule back through all its steps, and say how the cost depends on each weight.

# %%
levels = np.linspace(0, 2, 40)


def cost(W):
    return np.mean((output(W, levels) - (levels > 1)) ** 2)


W = np.random.default_rng(seed).normal(0, 0.1, (3, 3))
gradient = autograd.grad(cost)(W)
say(
    f"One small step against the gradient takes the cost from {cost(W):.4f} to {cost(W - gradient):.4f}."
)

# %% [markdown]
# ## Train, penalise, prune, retrain
#
# That is the whole idea. `gc.train` repeats the step with the Adam optimiser on fresh random
# signals, and also learns a scale for the output. Its solver is the loop above, compiled.
#
# A trained circuit uses all nine links, which makes it hard to understand and hard to build. So
# the paper trains on with the cost $C + \lambda \sum_{ij} |W_{ij}|$, which pushes towards zero
# each link that does not pay its way. It then deletes the weak links, and retrains the rest without
# the penalty. `gc.sparsify` does these steps.
#
# We run it all several times with the paper's settings. A circuit *passes* if its error is within
# the task's limit on fresh signals, under SciPy's adaptive solver.

# %%
task = gc.tasks.switch()
limit = task.limits["cost"]


def procedure(run):
    """The trained circuit, at λ = 0, and a sparser descendant for each penalty."""
    dense = gc.train(task, genes=3, iterations=iterations, seed=run)
    return {0.0: dense} | {
        l1: gc.sparsify(task, dense, l1, iterations, seed=run) for l1 in penalties
    }


seeds = range(seed, seed + runs)
circuits = dict(zip(seeds, report.sweep(procedure, seeds), strict=True))
results = pd.DataFrame(
    {"run": run, "l1": l1, "links": circuit.links, "error": circuit.score(task).errors["cost"]}
    for run, family in circuits.items()
    for l1, circuit in family.items()
)
results["passed"] = results.error <= limit
summary = results.groupby("l1").agg(
    median_links=("links", "median"), median_error=("error", "median"), passing=("passed", "mean")
)
summary.round(4)

# %% [markdown]
# The paper picks $\lambda$ by hand. We take the largest at which at least half the runs pass, and
# show the run with the median error there, so that the picture is a typical one.

# %%
best_l1 = max(summary.index[summary.passing >= 0.5], default=0.0)
at_best = results[results.l1 == best_l1].sort_values("error")
typical = at_best.run.iloc[len(at_best) // 2]
switch = circuits[typical][best_l1]
report.circuit("switch", switch)
report.tables(parameters=switch.table())
switch.table().round(2)

# %% [markdown]
# ## The figure

# %%
genes = ["gene 1 (input)", "gene 2", "gene 3 (output)"]
doses, times = np.linspace(0, 2, 401), np.linspace(0, 3, 61)

descent = pd.DataFrame({f"run {run}": family[0.0].history for run, family in circuits.items()})
response = pd.DataFrame(switch.simulate(doses, 3.0)[0], columns=genes).assign(signal=doses)
response["scaled output"] = switch.scale * response[genes[-1]]
traces = pd.concat(
    pd.DataFrame(switch.simulate(level, times)[:, 0], columns=genes).assign(
        time=times, signal=level
    )
    for level in (0.5, 1.0, 1.5)
)
report.tables(
    descent=descent.rename_axis("iteration"), penalties=results, response=response, traces=traces
)
# %%
figure = plt.figure(figsize=(10, 7.2))
top, middle, bottom = figure.subfigures(3, 1, height_ratios=[1.1, 0.7, 1])

left, centre, right = top.subplots(1, 3, width_ratios=[1.5, 1, 1])
smooth = descent.rolling(20, min_periods=1).mean()
left.plot(smooth, color="0.8", linewidth=0.8)
left.plot(smooth[f"run {typical}"], color="black", label="the run shown below")
left.set(xlabel="iteration", ylabel="cost (mean of 20 batches)", yscale="log")
left.legend()
panel(left, "a", "The cost descends")
place = results.l1.rank(method="dense") - 1
for ax, column, label in ((centre, "links", "links"), (right, "error", "error on fresh signals")):
    jitter = np.interp(results.run, [seeds[0], seeds[-1] + 1], [-0.2, 0.2])
    ax.scatter(place + jitter, results[column], s=10, color=COLOURS["grey"])
    ax.plot(summary[f"median_{column}"].to_numpy(), color="black", label="median")
    ax.set_xticks(range(len(summary)), [f"{l1:g}" for l1 in summary.index], rotation=45)
    ax.set(xlabel="penalty λ", ylabel=label)
right.axhline(limit, color=COLOURS["red"], linestyle="--", label="pass limit")
right.set_yscale("log")
right.legend()
panel(centre, "b", "Links fall away")
panel(right, "", "What that costs")

for ax, (l1, circuit) in zip(
    middle.subplots(1, len(circuits[typical])), circuits[typical].items(), strict=True
):
    draw_circuit(circuit, ax)
    error = results.query("run == @typical and l1 == @l1").error.iloc[0]
    ax.set_title(f"λ = {l1:g}\nerror {error:.3f}", weight="bold" if l1 == best_l1 else "normal")

dose, *courses = bottom.subplots(1, 4, width_ratios=[1.7, 1, 1, 1], sharey=True)
response.plot(x="signal", y=genes, ax=dose, color=gene_colours(3))
response.plot(x="signal", y="scaled output", ax=dose, color=COLOURS["red"], style="--")
dose.set(xlabel="signal I", ylabel="level")
panel(dose, "c", f"Levels at t = 3, for λ = {best_l1:g}")
for ax, (level, trace) in zip(courses, traces.groupby("signal"), strict=True):
    trace.plot(
        x="time", y=genes, ax=ax, color=gene_colours(3), legend=False, title=f"I = {level:g}"
    )
report.figure(figure)

# %% [markdown]
# **a** Each line is one run of the first phase. **b** Each dot is one run at one penalty, and the
# diagrams follow a single run: an arrow activates, a bar represses, and a thicker link is stronger.
# **c** The chosen circuit's response to the signal, and its time course below, at and above the
# threshold.
#
# ## The paper's claims
#
# | claim | our criteria |
# | --- | --- |
# | It learns a switch | at least half the runs pass after the first phase; at least three quarters do |
# | The switch is ultrasensitive | its effective Hill coefficient is above 4, more than any simple cooperative promoter's |
# | λ sets the complexity | the median number of links never rises with λ; it takes three or more values |
# | Simpler costs little | at some λ, half the runs pass with at most half the links |
# | Repeats agree | at the chosen λ, at least half the runs have the same signed wiring |
#
# The effective Hill coefficient is $\log 81 / \log (I_{90} / I_{10})$, where the output has made
# 10% of its rise at signal $I_{10}$ and 90% at $I_{90}$. Simple binding gives 1.

# %%
rise = response[genes[-1]] - response[genes[-1]].min()
low, high = (max(doses[np.argmax(rise >= part * rise.max())], doses[1]) for part in (0.1, 0.9))
hill = np.log(81) / np.log(max(high, low + doses[1]) / low)
wirings = pd.Series([str(family[best_l1].signs) for family in circuits.values()]).value_counts()
learnt, links = summary.passing[0.0], summary.median_links

report.claim(
    "Gradient descent learns a switch",
    paper="the cost is minimised efficiently",
    ours=f"{learnt * runs:.0f} of {runs} runs pass after {iterations:,} iterations",
    criteria=[learnt >= 0.5, learnt >= 0.75],
)
report.claim(
    "The switch is ultrasensitive",
    paper="a switch-like response",
    ours=f"effective Hill coefficient {hill:.0f}",
    criteria=[hill > 4],
)
report.claim(
    "The penalty sets the network's complexity",
    paper="networks of varying complexity",
    ours="median links " + ", ".join(f"{count:g}" for count in links) + " as λ rises",
    criteria=[links.is_monotonic_decreasing, links.nunique() >= 3],
)
report.claim(
    "A simpler network performs nearly as well",
    paper="no significant loss",
    ours=f"median error {summary.median_error[best_l1]:.3f} with {links[best_l1]:g} links, "
    f"against {summary.median_error[0.0]:.3f} with all",
    criteria=[links[summary.passing >= 0.5].min() <= links[0.0] / 2],
)
report.claim(
    "Repeated runs find the same switch",
    paper="similar, often identical",
    ours=f"{wirings.iloc[0]} of {runs} runs share one wiring",
    criteria=[wirings.iloc[0] >= runs / 2] if runs > 1 else [],
)
report.finish()

# %% [markdown]
# ## Where we depart from the paper
#
# - The paper prints $\varphi(u) = 1/(e^u - 1)$, which is infinite at 0. We use the logistic
#   function, as the author's code does.
# - Its Adam constants, 0.02 and 0.001, are the complements of the usual $\beta_1$ and $\beta_2$.
# - Our cost is a mean and not a sum over the batch, so our values of $\lambda$ are not the paper's.
# - We prune on a weight's absolute value. The printed rule would delete every repression.
#
# ## Exercises
#
# Predict first, then run.
#
# **1.** The circuit was only ever read at $t = 3$. Is its threshold the same at $t = 30$?
#
# <details><summary>Solution</summary>
#
# ```python
# for time, curve in zip((3, 30), switch.predict(doses, [3, 30])):
#     print(f"t = {time}: on for {np.mean(curve > 0.5):.0%} of the signal's range")
# ```
#
# Nearly, though the cost says nothing about later times. A gene that activates itself latches, so
# an early decision lasts. That is a side effect of the design, and has to be checked.
#
# </details>
#
# **2.** Can the switch spare any of its links? Delete each in turn.
#
# <details><summary>Solution</summary>
#
# ```python
# for regulator, target in switch.to_networkx().edges:
#     print(f"without {regulator} → {target}:", switch.without_link(regulator, target).score(task))
# ```
#
# A link that survives a strong penalty has earned its place, so expect each loss to break it.
#
# </details>
#
# **3.** Check autograd. If you nudge gene 1's effect on gene 3, how well does `gradient` predict
# the change in `cost`?
#
# <details><summary>Solution</summary>
#
# ```python
# nudge = np.zeros((3, 3))
# nudge[2, 0] = 1e-5
# print(gradient[2, 0], (cost(W + nudge) - cost(W - nudge)) / 2e-5)
# ```
#
# They agree to many digits. But nudging takes two solutions for every weight, while autograd gets
# them all from one pass forwards and one backwards.
#
# </details>
