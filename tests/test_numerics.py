import os
import subprocess
import sys

import genecircuits as gc
import numpy as np
import pytest
from genecircuits.numerics import lanes
from genecircuits.numerics.compilation import load_kernel
from genecircuits.numerics.files import write_atomically
from numba import njit
from scipy.special import expit

WIDTH = 8
load, store, _ = lanes.rows(WIDTH)


@njit
def functions(values):
    out = np.empty((3, *values.shape))
    for row in range(len(values)):
        x = load(values, row)
        store(out[0], row, lanes.exp(x))
        store(out[1], row, lanes.logistic(x))
        store(out[2], row, lanes.tanh(x))
    return out


def test_lane_functions_match_libm_at_every_magnitude():
    rng = np.random.default_rng(0)
    x = rng.choice([-1, 1], (2000, WIDTH)) * 10 ** rng.uniform(-12, 2.8, (2000, WIDTH))
    np.testing.assert_allclose(functions(x), [np.exp(x), expit(x), np.tanh(x)], rtol=1e-15)


def test_lane_functions_saturate_and_keep_nan():
    x = np.resize([800.0, -800.0, np.inf, -np.inf, np.nan, 0.0], (1, WIDTH))
    np.testing.assert_allclose(functions(x)[1:], [expit(x), np.tanh(x)], atol=1e-300)


def test_kernels_are_named_by_content_and_need_no_writable_cache(tmp_path, monkeypatch):
    (source := tmp_path / "kernel.py").write_text("A = 1\n")
    monkeypatch.setenv("GENECIRCUITS_CACHE", str(source / "not a folder"))
    assert [load_kernel(source, f"B = A + {n}").B for n in (1, 2)] == [2, 3]


def test_a_failed_write_leaves_the_old_file(tmp_path):
    write_atomically(tmp_path / "a", "old")
    with pytest.raises(TypeError):
        write_atomically(tmp_path / "a", 3)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a", "old")]


def test_every_public_name_resolves_and_import_is_lazy():
    assert all(getattr(gc, name) is not None for name in gc.__all__)
    check = "import sys, genecircuits; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_kernels_agree_on_a_processor_without_wide_registers(tmp_path):
    script = (
        "import genecircuits as gc, networkx as nx;"
        "print(gc.train(gc.tasks.switch(), 3, 5).history[-1],"
        "gc.narma_trials(nx.gnm_random_graph(50, 300, 0, True), 1, ridge=1e-6).nrmse[0])"
    )
    plain = {
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_CPU_FEATURES": "",
        "NUMBA_CACHE_DIR": str(tmp_path),
    }
    native, generic = (
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | extra).split()
        for extra in ({}, plain)
    )
    np.testing.assert_allclose(np.array(generic, float), np.array(native, float), rtol=1e-6)
