"""Read a user's network from a file."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, Literal

import networkx as nx

from genecircuits.networks.columns import Column, Layout, find_layout, number
from genecircuits.networks.edges import SIGN_WORDS, Edge, graph_from
from genecircuits.networks.rows import Row, delimited_rows
from genecircuits.numerics import checks


def read_network(
    path: str | os.PathLike[str],
    *,
    regulator: Column = None,
    target: Column = None,
    sign: Column | Literal[False] = None,
    header: bool | None = None,
    case: Literal["stop", "keep", "merge"] = "stop",
) -> nx.DiGraph:
    """A network from an edge list: a row an edge, with a regulator, a target and perhaps a sign.

    The delimiter, header and columns are worked out; where that would be a guess, a ``ValueError``
    says why. Columns can be given by heading or by number, from 1, and ``sign=False`` ignores
    signs. Names that differ only by case stop the reading, unless ``case`` says to "keep" them
    apart or to "merge" them. ``network.graph["read"]`` reports what was found.
    """
    checks.one_of("choice for case", case, ["stop", "keep", "merge"])
    path = Path(path)
    try:
        rows, delimiter = delimited_rows(path)
        top = list(islice(rows, 1000))
        layout = find_layout(top, regulator, target, sign, header)
        report: dict[str, Any] = {"delimiter": delimiter, "header": bool(layout.headings)}
        edges = _settle_case(_edges(chain(top[layout.first :], rows), layout, report), case)
    except ValueError as error:
        raise ValueError(f"Cannot read {path.name}: {error}") from None
    network = graph_from(edges, name=path.name, label=path.name, read=report)
    signs = [value for _, _, value in network.edges(data="sign")]
    report["repeats"] = len(edges) - len(signs)
    report["signs"] = {
        "activating": signs.count(1),
        "repressing": signs.count(-1),
        "unknown": signs.count(0),
    }
    return network


def _cells(rows: Iterable[Row], layout: Layout) -> Iterator[tuple[int, str, str, str]]:
    source, sink, effect = layout.regulator, layout.target, layout.sign
    for line, cells in rows:
        if len(cells) <= max(source, sink) or not (cells[source] and cells[sink]):
            raise ValueError(f"line {line} lacks a regulator or a target: {cells[:5]}.")
        if cells != layout.headings:  # files joined end to end repeat their header
            stated = effect is not None and effect < len(cells)
            yield line, cells[source], cells[sink], cells[effect or 0] if stated else ""


def _edges(rows: Iterable[Row], layout: Layout, report: dict[str, Any]) -> list[Edge]:
    first_seen: dict[str, int] = {}
    found = []
    for line, regulator, target, text in _cells(rows, layout):
        first_seen.setdefault(text, line)
        found.append((regulator, target, text))

    numbers = {text: number(text) for text in first_seen}
    values = set(numbers.values()) - {None}
    only_numbers = bool(values) and all(numbers[text] is not None for text in first_seen if text)
    gold_standard = only_numbers and values == {0, 1}  # 0 says that there is no edge
    unsigned = gold_standard or (
        only_numbers and not layout.declared and not {-1} <= values <= {1, -1, 0}
    )
    meaning: dict[str, int | None] = {}
    for text, value in numbers.items():
        if unsigned:
            meaning[text] = None
        elif value in (1, -1, 0):
            meaning[text] = int(value or 0) or None
        elif text.lower() in SIGN_WORDS:
            meaning[text] = SIGN_WORDS[text.lower()]
        else:
            raise ValueError(
                f"line {first_seen[text]} has {text!r} where a sign should be. Use +, -, +-, ?, 1, "
                "-1, activation or repression, or ignore signs with sign=False (--no-sign)."
            )
    report["regulator"], report["target"] = (
        layout.name(layout.regulator),
        layout.name(layout.target),
    )
    report["sign"] = None if unsigned else layout.name(layout.sign)
    edges = [
        (a, b, meaning[text]) for a, b, text in found if not (gold_standard and numbers[text] == 0)
    ]
    report["rows"], report["absent"] = len(found), len(found) - len(edges)
    return edges


def _settle_case(edges: list[Edge], case: str) -> list[Edge]:
    spellings = defaultdict(list)
    for name in sorted({name for edge in edges for name in edge[:2]}):
        spellings[name.casefold()].append(name)
    clashes = [names for names in spellings.values() if len(names) > 1]
    if not clashes or case == "keep":
        return edges
    if case == "stop":
        examples = "; ".join(" and ".join(names) for names in clashes[:3])
        raise ValueError(
            f"{len(clashes)} name(s) differ only by case ({examples}). If each is one gene, its "
            "loops are broken: pass case='merge' (--case merge). If not, pass case='keep'."
        )
    same = {name: names[-1] for names in clashes for name in names}
    return [(same.get(a, a), same.get(b, b), sign) for a, b, sign in edges]
