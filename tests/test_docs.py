import re
from importlib import import_module

import genecircuits as gc
import pytest
from genecircuits.compendium import catalogue
from genecircuits.locations import CHECKOUT

PAGES = [
    CHECKOUT / "README.md",
    CHECKOUT / "data" / "README.md",
    *sorted(CHECKOUT.glob("docs/*.md")),
]


def examples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_the_examples_run(page, tmp_path, monkeypatch, request):
    code = "\n".join(examples(page))
    if re.search(r"^[^#\n]*load_network", code, re.MULTILINE):
        request.getfixturevalue("published")
    monkeypatch.chdir(tmp_path)
    exec(code, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(CHECKOUT)))
def test_links_lead_somewhere(page):
    targets = re.findall(r'(?:\]\(|src=")(?!http)([^)"#]+)', page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_lists_every_public_name_and_the_route_every_notebook():
    reference, route = (
        (CHECKOUT / "docs" / f"{n}.md").read_text("utf-8") for n in ("reference", "teaching")
    )
    assert set(re.findall(r"`gc\.(\w+)", reference)) == set(gc.__all__)
    for module, name in re.findall(
        r"`(\w+\.\w+)\.(\w+)", reference.partition("## Building blocks")[2]
    ):
        assert hasattr(import_module(f"genecircuits.{module}"), name)
    assert [n.name for n in catalogue.select() if f"{n.name}.ipynb" not in route] == []
