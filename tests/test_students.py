import re

import nbformat
from genecircuits.cli import app
from genecircuits.compendium import catalogue
from genecircuits.compendium.execution import execute
from typer.testing import CliRunner


def students(*words):
    return CliRunner().invoke(app, ["students", *map(str, words)])


def sources(notebook, kind):
    return [cell.source for cell in notebook.cells if cell.cell_type == kind]


def test_copies_keep_the_code_and_the_questions_and_lose_the_solutions(tmp_path):
    assert students("--out", tmp_path).exit_code == 0
    for notebook in catalogue.select():
        path = tmp_path / f"{notebook.name}.ipynb"
        original, copy = notebook.read(), nbformat.read(path, 4)
        nbformat.validate(copy)
        before, after = ("\n".join(sources(one, "markdown")) for one in (original, copy))
        code = sources(copy, "code")
        assert [cell for cell in code if cell != "# Your answer"] == sources(original, "code")
        questions = re.findall(r"^\*\*\d\.\*\*.*", before, re.MULTILINE)
        assert len(questions) == code.count("# Your answer") >= 2
        assert all(question in after for question in questions)
        assert "Solution" not in after and "jupytext" not in copy.metadata
        assert not any(cell.get("outputs") or cell.get("execution_count") for cell in copy.cells)
        for link in re.findall(r"\]\((?!https?:)([^)#]+)", after):
            assert (path.parent / link).exists(), (notebook.name, link)


def test_a_copy_runs_and_a_students_work_is_never_overwritten(tmp_path):
    assert [students("tutorials/lesson2", "--out", tmp_path).exit_code for _ in "ab"] == [0, 0]
    (path,) = tmp_path.glob("*/*.ipynb")
    execute(nbformat.read(path, 4), path, {})
    worked, again = path.read_bytes(), students("tutorials", "--out", tmp_path)
    assert b"image/png" in worked
    assert again.exit_code == 2 and "lesson2_memory.ipynb differs" in again.output
    assert list(tmp_path.glob("*/*")) == [path] and path.read_bytes() == worked
