"""Rate laws and random circuits that several test files share."""

import genecircuits as gc
import numpy as np
import sympy
from genecircuits.circuits import models
from genecircuits.circuits.models import (
    I,
    LinkProduct,
    LinkSum,
    Model,
    Parameter,
    W,
    k,
    logistic,
    x,
    y,
)

_hill = Parameter("hill", "gene", "positive", start=2.0)
_affinity = Parameter("affinity", "link", "positive", start=0.5)

# Every operator, a link term that uses its target, and a learnt exponent.
OWN = Model(
    "own <law> & more",
    k * (logistic(LinkSum(W * sympy.tanh(x - y / 3))) / LinkProduct(1 + _affinity * x**2) + I)
    - y**_hill * sympy.exp(-0.25 * y)
    - sympy.log(1 + sympy.sqrt(y)) / 10,
)
MODELS = [models.ADDITIVE, models.DIMER, models.REPRESSOR, OWN]


def random_circuit(model, genes, seed=0):
    rng = np.random.default_rng(seed)
    values = {"initial": rng.uniform(0.1, 1, genes), "scale": rng.uniform(1, 2)}
    for name, p in model.parameters.items():
        shape = p.shape(genes)
        value = rng.normal(0, 2, shape) if p.kind == "real" else rng.uniform(0.5, 1.5, shape)
        values[name] = (value + value.T) / 2 if p.kind == "symmetric" else value
    return gc.Circuit(values, model)
