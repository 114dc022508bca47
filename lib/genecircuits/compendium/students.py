"""Copies of the notebooks to hand out: no solutions, no outputs, and a cell for each answer."""

import re
from collections.abc import Sequence
from pathlib import Path

import nbformat
from nbformat import NotebookNode, v4

from genecircuits.compendium.catalogue import Notebook, with_steady_ids
from genecircuits.numerics.files import write_atomically

_SOLUTION = re.compile(r"<details>.*?</details>", re.DOTALL)


def student_copy(notebook: Notebook) -> NotebookNode:
    """The notebook with an empty code cell in place of each solution, and paired with no script."""
    content, cells = notebook.read(), []
    for cell in content.cells:
        if cell.cell_type != "markdown":
            cells.append(cell)
            continue
        for number, text in enumerate(_SOLUTION.split(cell.source)):
            if number:
                cells.append(v4.new_code_cell("# Your answer"))
            if text.strip():
                cells.append(v4.new_markdown_cell(text.strip()))
    content.cells = cells
    content.metadata.pop("jupytext", None)
    return with_steady_ids(content)


def write_student_copies(notebooks: Sequence[Notebook], out: Path) -> None:
    """Write them under ``out``. If a file there differs, it may hold someone's work: write nothing."""
    texts = {out / f"{n.name}.ipynb": nbformat.writes(student_copy(n)) + "\n" for n in notebooks}
    for path, text in texts.items():
        if path.exists() and path.read_bytes() != text.encode():
            raise FileExistsError(
                f"{path} differs from a fresh copy, and may hold someone's answers. Nothing was "
                "written. Move it away, or choose another folder with --out."
            )
    for path, text in texts.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, text.encode())
