"""Run notebooks in a batch, and gather their figures, tables and claims in one folder."""

import os
import shutil
import time
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from filelock import FileLock
from papermill.exceptions import PapermillExecutionError

from genecircuits.compendium.catalogue import Notebook
from genecircuits.compendium.execution import execute
from genecircuits.compendium.report import CHECKPOINTS, CLAIM_COLUMNS, STAGING
from genecircuits.networks.downloads import ChecksumError
from genecircuits.networks.published import NETWORKS, unreachable
from genecircuits.numerics.cluster import SCHEDULER, cluster
from genecircuits.numerics.files import write_atomically

Runs = Mapping[Notebook, dict[str, Any]]


class Outcome(NamedTuple):
    name: str
    seconds: float
    verdicts: Counter[str]
    error: str = ""

    def __str__(self) -> str:
        if self.error:
            return f"FAILED  {self.name}: {self.error}"
        verdicts = ", ".join(f"{count} {verdict}" for verdict, count in self.verdicts.most_common())
        return f"ok      {self.name} in {self.seconds:.0f} s" + (
            f": {verdicts}" if verdicts else ""
        )


def _settle_sources(runs: Runs, profile: str, tell: Callable[[str], object]) -> list[Outcome]:
    """Switch to stand-ins where that is allowed, and give the outcomes of what cannot be run."""
    readers = [notebook for notebook in runs if "source" in notebook.declarations]
    real = [n for n in readers if runs[n].get("source") != "synthetic" and not runs[n].get("file")]
    if profile == "paper" and any(runs[n].get("source") == "synthetic" for n in readers):
        raise ValueError("The paper profile needs the published networks, not stand-ins.")
    if not real:
        return []

    def failures(error: str) -> list[Outcome]:
        return [Outcome(notebook.name, 0, Counter(), error) for notebook in real]

    try:
        missing = unreachable([*NETWORKS, *(name for notebook in real for name in notebook.needs)])
    except ChecksumError as error:
        return failures(str(error))
    reasons = "\n".join(f"  {name}: {error}" for name, error in missing.items())
    if missing and profile == "paper":
        return failures(f"the paper profile needs every network.\n{reasons}")
    if set(NETWORKS) <= set(missing):
        if any("source" in runs[notebook] for notebook in real):
            return failures(f"no published network can be had.\n{reasons}")
        tell(f"No published network can be had, so synthetic stand-ins are used.\n{reasons}")
        for notebook in real:
            runs[notebook]["source"] = "synthetic"
        return []
    if missing:
        tell(f"These cannot be had, and will be reported as not tested.\n{reasons}")
    stuck = [notebook for notebook in real if missing.keys() & notebook.needs]
    return [Outcome(notebook.name, 0, Counter(["not tested"])) for notebook in stuck]


def _read_claims(path: Path) -> pd.DataFrame:
    if not path.exists():
        return pd.DataFrame(columns=CLAIM_COLUMNS)
    try:
        return pd.read_csv(path, dtype=str, na_filter=False, encoding="utf-8-sig")[CLAIM_COLUMNS]
    except (ValueError, KeyError):
        raise ValueError(
            f"{path} is not a UTF-8 table with the columns {','.join(CLAIM_COLUMNS)}. Move it away."
        ) from None


def _merge_claims(name: str, claims: pd.DataFrame, out: Path, replace: bool = True) -> None:
    """Put a notebook's rows in claims.csv, and keep the other notebooks'."""
    with FileLock(out / ".work" / "claims.lock"):  # two batches may share a folder
        earlier = _read_claims(out / "claims.csv")
        if replace or name not in set(earlier.notebook):
            merged = pd.concat([earlier[earlier.notebook != name], claims])
            merged = merged.sort_values("notebook", kind="stable")
            write_atomically(out / "claims.csv", merged.to_csv(index=False, lineterminator="\n"))


def _publish(notebook: Notebook, staging: Path, out: Path) -> Counter[str]:
    """Move a finished notebook's files into place."""
    target = out / notebook.name
    fresh = staging / f"{target.name}_claims.csv"
    claims = _read_claims(fresh)
    fresh.unlink(missing_ok=True)
    target.parent.mkdir(exist_ok=True)
    for file in staging.iterdir():
        file.replace(target.with_name(file.name))
    _merge_claims(notebook.name, claims, out)
    target.with_suffix(".failed.ipynb").unlink(missing_ok=True)
    return Counter(claims.verdict)


def _run(
    notebook: Notebook, values: dict[str, Any], out: Path, settings: dict[str, str]
) -> Outcome:
    """Run in a folder of its own, so that a failure leaves the last good results as they were."""
    began = time.monotonic()
    work = (out / ".work").resolve()
    staging = work / notebook.name.replace("/", "-")
    with FileLock(staging.with_suffix(".lock")):
        shutil.rmtree(staging, ignore_errors=True)  # what a killed run left
        staging.mkdir()
        executed = staging / f"{Path(notebook.name).name}.ipynb"
        folders = {STAGING: str(staging), CHECKPOINTS: str(work / "checkpoints")}
        environment = folders | settings
        try:
            content = notebook.read()
            content.metadata.pop("jupytext", None)  # a result is not paired with a source
            execute(content, executed, values, environment, notebook.name)
            verdicts = _publish(notebook, staging, out)
        except Exception as error:
            message = f"{type(error).__name__}: {error}"
            if isinstance(error, PapermillExecutionError):
                message = f"{error.ename}: {error.evalue}"
            if executed.exists():
                kept = out / f"{notebook.name}.failed.ipynb"
                kept.parent.mkdir(exist_ok=True)
                shutil.move(executed, kept)
                message += f" (see {kept})"
            return Outcome(notebook.name, time.monotonic() - began, Counter(), message)
    return Outcome(notebook.name, time.monotonic() - began, verdicts)


def run_batch(
    runs: Runs,
    profile: str,
    out: Path,
    jobs: int,
    tell: Callable[[str], object] = print,
    scheduler: str | None = None,
) -> list[Outcome]:
    """Run each notebook of a ``catalogue.plan`` into ``out``. One failure does not stop the rest."""
    _read_claims(out / "claims.csv")
    scheduler = scheduler or os.environ.get(SCHEDULER, "")
    with cluster(scheduler):  # a wrong address fails now
        settings = {"GENECIRCUITS_JOBS": str(jobs), SCHEDULER: scheduler}
    settled = {outcome.name: outcome for outcome in _settle_sources(runs, profile, tell)}
    (out / ".work").mkdir(parents=True, exist_ok=True)
    outcomes = []
    for position, (notebook, values) in enumerate(runs.items(), 1):
        tell(f"[{position}/{len(runs)}] {notebook.name}")
        outcomes.append(settled.get(notebook.name) or _run(notebook, values, out, settings))
        if notebook.name in settled and not outcomes[-1].error:
            row = [notebook.name, "Every claim", "", "its data could not be fetched", "not tested"]
            _merge_claims(
                notebook.name, pd.DataFrame([row], columns=CLAIM_COLUMNS), out, replace=False
            )
    return outcomes
