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
# # Selection alone can tune a readout about as well as regression
#
# *Figure 8 of Gabalda-Sagarra, Carey and Garcia-Ojalvo (2017), "Recurrence-based information
# processing in gene regulatory networks", [bioRxiv](https://doi.org/10.1101/010124).*
#
# A cell cannot solve a regression. But a population of cells can vary, and the better predictors can
# leave more offspring. You will evolve a readout for the *E. coli* core, and see what makes that slow.

# %% tags=["parameters"]
seed: int = 0
source: str = "published"  # or "synthetic", for stand-ins that need no download
scores: str = ""  # a table of your own, headed stress, gene and score, to use instead of ours
runs: int = 2  # reservoirs; the first is drawn in bold
generations: int = 3000  # the paper stops at 2,000, where we also take stock
population: int = 200
strategy: str = "deap"  # or "cma": whose implementation of CMA-ES to use

# %%
import genecircuits as gc
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from genecircuits.notebook import Report, say
from genecircuits.plotting import COLOURS, panel

report = Report("reservoirs/fig8_evolved_readout", globals())

# %% [markdown]
# ## Evolution that learns how to mutate
#
# An evolution strategy draws each generation around a centre $m$, and moves the centre towards the best:
#
# $$w_i \sim \mathcal N(m,\ \sigma^2 C), \qquad m \leftarrow \text{mean of the fittest } w_i.$$
#
# CMA-ES also stretches $C$ along the mutations that succeeded. That matters when good readouts lie along
# a narrow valley. Here is a bare version, in a valley a hundred times longer than it is wide.


# %%
def evolve(adapt):
    rng, centre, C = np.random.default_rng(seed), np.array([30.0, 30.0]), 0.01 * np.eye(2)
    for _ in range(60):
        w = rng.multivariate_normal(centre, C, 100)
        fittest = w[np.argsort((100 * (w[:, 0] - w[:, 1])) ** 2 + w.sum(axis=1) ** 2)[:25]]
        C = (fittest - centre).T @ (fittest - centre) / 25 if adapt else C
        centre = fittest.mean(axis=0)
    return np.linalg.norm(centre)


say(
    f"After 60 generations the optimum is {evolve(False):.1f} away with fixed mutations, and {evolve(True):.1f} away with adapting ones."
)

# %% [markdown]
# ## The experiment
#
# The signal enters at every core gene that scores 3 or more for some stress, as in
# [Figure 7](fig7_stress_inputs.ipynb). The reservoir stays fixed. Each generation lives through a new
# NARMA-10 series, so nothing is gained by fitting one. We score the population's centre, and a ridge
# readout, on a series that neither has seen.
#
# The paper's candidates weigh the genes' raw levels. Those barely move, so the weights must grow
# enormous. We also try weights on each gene's deviation from its usual level, in units of its usual range.

# %%
network = report.e_coli()
core, scored = gc.recurrent_core(network), report.stress_scores(network)
inputs = sorted(set(scored.gene[scored.score >= 3]))


def history(case):
    states, run = case
    table = gc.evolve_readout(
        core,
        generations,
        population,
        run,
        strategy=strategy,
        standardise=states == "standardised",
        inputs=inputs,
    )
    return table.assign(states=states, run=run)


cases = [(states, run) for states in ("raw", "standardised") for run in range(seed, seed + runs)]
histories = pd.concat(report.sweep(history, cases), ignore_index=True)
histories["over_ridge"] = histories.nrmse / histories.ridge
final = histories[histories.generation.isin([2000, generations])]
report.tables(histories=histories)
say(f"The signal enters at {len(inputs)} of the {len(core)} core genes.")
final.set_index(["states", "run", "generation"]).round(3)

# %% [markdown]
# ## The figure

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4))
colours = {"raw": COLOURS["green"], "standardised": COLOURS["orange"]}
for (states, run), own in histories.groupby(["states", "run"]):
    bold = run == seed
    right.plot(
        own.generation,
        own.over_ridge,
        color=colours[states],
        linewidth=1.2 if bold else 0.5,
        alpha=1 if bold else 0.6,
    )
    if bold:
        left.plot(
            own.generation,
            own.nrmse,
            color=colours[states],
            linewidth=1.2,
            label=f"evolved, {states} states",
        )
left.axhline(histories.ridge.iloc[0], color=COLOURS["purple"], label="ridge regression")
left.set(xlabel="generation", ylabel="NRMSE on the held-out series", ylim=(0.2, 1.2))
left.legend()
right.axhspan(0.97, 1.03, color=COLOURS["purple"], alpha=0.25, linewidth=0)
right.set(xlabel="generation", ylabel="error over that of ridge", ylim=(0.85, 1.6))
right.axvline(min(2000, generations), color="black", linestyle=":", linewidth=1)
panel(left, "a", f"One reservoir of {network.graph['label']}")
panel(right, "b", "Every reservoir, with ±3% shaded")
report.figure(figure)

# %% [markdown]
# The dotted line is where the paper stops. An evolved readout can end below the ridge one. It has lived through a series in every generation, and
# pays no penalty for large weights, while ridge regression sees a single series.
#
# ## The paper's claim
#
# Our criteria are that the median run ends at most 3% above ridge regression, and that every run does.

# %%
for (states, generation), own in final.groupby(["states", "generation"]):
    report.claim(
        f"Evolution matches ridge regression in {generation:,} generations, on {states} states",
        paper="practically indistinguishable"
        if (states, generation) == ("raw", 2000)
        else "not tried",
        ours=f"median error {own.over_ridge.median() - 1:+.1%} from ridge's; {(own.over_ridge <= 1.03).sum()} of {runs} runs are within 3% or better",
        criteria=[own.over_ridge.median() <= 1.03, own.over_ridge.max() <= 1.03],
    )
report.finish()

# %% [markdown]
# ## Where we depart from the paper
#
# - The input genes come from our rule, not from the authors' table.
# - The paper gives no starting point or mutation size. We start at zero with $\sigma = 1$, and evolve an
#   intercept as well.
# - Our *E. coli* core need not have the paper's genes; [Figure 1](fig1_core_and_readout.ipynb) says why.
#
# ## Exercises
#
# Predict first, then run.
#
# **1.** Is a tenth of the population ten times cheaper for the same result? Compare after 200 generations.
#
# <details><summary>Solution</summary>
#
# ```python
# for size in (20, 200):
#     print(size, gc.evolve_readout(core, min(generations, 200), size, seed, inputs=inputs).nrmse.iloc[-1].round(2))
# ```
#
# CMA-ES must learn a covariance between all pairs of weights, and a larger generation teaches it more at
# once. This early, both are still far from ridge regression.
#
# </details>
#
# **2.** How narrow is the real valley? Compare the directions in which the core's state varies most and least.
#
# <details><summary>Solution</summary>
#
# ```python
# from genecircuits.reservoirs.dynamics import Reservoirs
# from genecircuits.reservoirs.weights import Wiring
#
# rng, wiring = np.random.default_rng(seed), Wiring(core)
# gains = rng.choice([-0.05, 0.05], len(core)) * wiring.mask(inputs)
# levels = Reservoirs(wiring, wiring.draw_weights(rng), gains).run(rng.uniform(0, 0.5, 5000))[0, 200:]
# spreads = np.linalg.svd(levels - levels.mean(axis=0), compute_uv=False)
# print(f"the 30th direction varies {spreads[0] / spreads[29]:,.0f} times less than the first")
# ```
#
# Regression undoes that in one step, by inverting a matrix. Evolution must discover it, one direction after
# another, which is the long slope in the figure.
#
# </details>
