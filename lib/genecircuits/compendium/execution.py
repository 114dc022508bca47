"""Run one notebook through papermill."""

import json
import logging
import os
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from unittest import mock

import nbformat
import papermill
from nbformat import NotebookNode

from genecircuits.compendium.catalogue import with_steady_ids
from genecircuits.numerics.files import write_atomically


def execute(
    notebook: NotebookNode,
    output: Path,
    parameters: Mapping[str, Any],
    environment: Mapping[str, str] | None = None,
    label: str = "",
) -> None:
    """Run a notebook with this very Python, and leave it at ``output`` even if a cell fails.

    ``environment`` is added to the kernel's. With a ``label``, a bar counts the cells.
    """
    kernel = {
        "argv": [
            sys.executable,
            "-m",
            "ipykernel_launcher",
            "-f",
            "{connection_file}",
            "--log-level=CRITICAL",
        ],
        "display_name": "Python 3",
        "language": "python",
        "env": {
            "GENECIRCUITS_PROGRESS": "0",
            "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        },
    }
    logging.getLogger("papermill").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as scratch:
        # A kernel called python3 that the user installed may belong to another environment.
        (folder := Path(scratch, "kernels", "python3")).mkdir(parents=True)
        (folder / "kernel.json").write_text(json.dumps(kernel), encoding="utf-8")
        source, executed = Path(scratch, "in.ipynb"), Path(scratch, "out.ipynb")
        nbformat.write(notebook, source)
        try:
            with mock.patch.dict(os.environ, {**(environment or {}), "JUPYTER_PATH": scratch}):
                result = papermill.execute_notebook(
                    source, executed, dict(parameters), kernel_name="python3", language="python",
                    request_save_on_cell_execute=False,
                    progress_bar={"desc": label, "leave": False, "disable": None} if label else False,
                )  # fmt: skip
            if any(cell.metadata.papermill.status != "completed" for cell in result.cells):
                raise KeyboardInterrupt  # papermill swallows it, and returns half a notebook
        finally:
            if executed.exists():
                write_atomically(output, nbformat.writes(_tidy(nbformat.read(executed, 4))) + "\n")


def _tidy(notebook: NotebookNode) -> NotebookNode:
    """Drop what differs between equal runs: clocks, paths, random cell ids and live widgets."""
    notebook.metadata.pop("papermill", None)
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        tags = cell.metadata.get("tags")
        cell.metadata = {"tags": tags} if tags else {}
        for output in cell.get("outputs", []):
            if "application/vnd.jupyter.widget-view+json" in output.get("data", {}):
                output.data = {"text/plain": "Run this cell to use its sliders."}
    return with_steady_ids(notebook)
