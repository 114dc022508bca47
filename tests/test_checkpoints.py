import os
import subprocess
import sys

import pytest
from genecircuits.compendium import fingerprint as module
from genecircuits.compendium.checkpoints import resumable_map
from genecircuits.compendium.fingerprint import fingerprint

CELLS = '''
import networkx as nx, numpy as np, genecircuits as gc
from dataclasses import replace
graph = nx.DiGraph([("a", "b", {"sign": 1})])
task, model, weights = replace(gc.tasks.switch(), dt=0.01), gc.models.ADDITIVE, np.ones(3)
names, trials, colour = {"x", "y", "z"}, 10, "red"

def helper(n):
    return helper(n - 1) if n else 2

def work(case):
    """Some prose."""
    return [helper(case) + trials for _ in names], graph, task, model, weights
'''


def mark(source):
    namespace = {"__name__": "__main__"}
    exec(source, namespace)
    return fingerprint(namespace["work"])


@pytest.mark.parametrize(
    ("old", "new", "matters"),
    [
        ("Some prose", "Other words", False),
        ("def helper", "# A comment\n\n\ndef helper", False),
        ('"red"', '"blue"', False),
        ("def helper", "graph.degree, graph.edges, model.rhs\ndef helper", False),
        ("10,", "11,", True),
        ("else 2", "else 3", True),
        ("+ trials", "- trials", True),
        ('"sign": 1', '"sign": -1', True),
        ("switch", "french_flag", True),
        ("dt=0.01", "dt=0.02", True),
        ("ADDITIVE", "DIMER", True),
        ("ones(3)", "zeros(3)", True),
    ],
)
def test_what_changes_a_fingerprint(old, new, matters):
    assert old in CELLS and (mark(CELLS) != mark(CELLS.replace(old, new))) == matters


def test_library_code_matters_but_not_its_prose(tmp_path, monkeypatch):
    (tmp_path / "circuits").mkdir()
    monkeypatch.setattr(module, "_LIBRARY", tmp_path)
    monkeypatch.setattr(module, "_environment", module._environment.__wrapped__)
    marks = []
    for source in ('"""Old."""\nA = 1', '"""New."""\n\nA = 1  # one', '"""Old."""\nA = 2'):
        (tmp_path / "circuits" / "a.py").write_text(source)
        marks.append(fingerprint(1))
    assert marks[0] == marks[1] != marks[2]


def test_a_killed_sweep_resumes_in_another_process_with_the_same_numbers(tmp_path):
    (script := tmp_path / "sweep.py").write_text(
        CELLS
        + """
import os, pathlib, sys
from genecircuits.compendium.checkpoints import resumable_map

def trial(case):
    if str(case) == os.environ["DIE_AT"]:
        os._exit(9)
    print(case, end="", file=sys.stderr, flush=True)
    return len(work(case)) + np.random.default_rng(case).random()

print(resumable_map(trial, range(5), pathlib.Path(sys.argv[1]), jobs=1))
"""
    )

    def run(folder, die_at, hash_seed):
        environment = os.environ | {"DIE_AT": die_at, "PYTHONHASHSEED": hash_seed}
        return subprocess.run(
            [sys.executable, script, tmp_path / folder],
            env=environment,
            capture_output=True,
            text=True,
        )

    killed, resumed, fresh = run("a", "3", "1"), run("a", "", "2"), run("b", "", "3")
    assert (killed.returncode, killed.stderr, resumed.stderr) == (9, "012", "34")
    assert resumed.stdout == fresh.stdout != ""


def test_a_damaged_checkpoint_is_computed_again(tmp_path):
    assert resumable_map(abs, [-1, -2, -1], tmp_path, jobs=1) == [1, 2, 1]
    next(tmp_path.rglob("*.pickle")).write_bytes(b"")
    assert resumable_map(abs, [-1, -2], tmp_path, jobs=1) == [1, 2]
