"""Write the functions that ``kernel.py`` needs from a rate law. SymPy takes the derivatives."""

from collections.abc import Iterable
from typing import Any

import sympy
from sympy.printing.str import StrPrinter

from genecircuits.circuits.models import LinkProduct, Model, Parameter, x, y


class _LanePrinter(StrPrinter):
    """Prints in the vocabulary of ``lanes``: four operators and a few functions."""

    def _print(self, expr: Any, **options: Any) -> str:
        if isinstance(expr, sympy.Expr) and expr.is_number:
            return f"({float(expr)!r})"
        return super()._print(expr, **options)

    def _print_Parameter(self, parameter: sympy.Symbol) -> str:
        return f"p_{parameter.name}"

    def _print_Function(self, call: sympy.Expr) -> str:
        return f"lanes.{call.func.__name__}({self._print(call.args[0])})"

    def _print_Add(self, expr: sympy.Expr, order: None = None) -> str:
        return f"({' + '.join(map(self._print, expr.as_ordered_terms()))})"

    def _print_Mul(self, expr: sympy.Expr) -> str:
        return f"({' * '.join(map(self._print, expr.as_ordered_factors()))})"

    def _print_Pow(self, expr: sympy.Expr, rational: bool = False) -> str:
        base, exponent = self._print(expr.base), expr.exp
        if not (exponent.is_number and float(exponent) in range(-8, 9)):
            return f"lanes.power({base}, {self._print(exponent)})"
        product = " * ".join([base] * abs(int(exponent))) or "1.0"
        return f"({product})" if exponent > 0 else f"(1.0 / ({product}))"


_code = _LanePrinter().doprint


def _tuple(items: Iterable[Any]) -> str:
    return "(" + "".join(f"{_code(item)}, " for item in items) + ")"


def _lanes(expression: sympy.Expr) -> str:
    """Code for the expression as lanes, even if it is a constant."""
    return f"lanes.spread({_code(expression)}, y)" if expression.is_number else _code(expression)


def _function(signature: str, *lines: str) -> str:
    body = "".join(f"    {line}\n" for line in lines or ["pass"])
    return f"@lanes.inline\ndef {signature}:\n{body}"


def _rows(parameters: list[Parameter]) -> tuple[dict[Parameter, str], list[str]]:
    """Each parameter's row, and the lines that read them all."""
    rows = {p: f"row + {index} * stride" for index, p in enumerate(parameters)}
    return rows, [f"{_code(p)} = value(values, {row})" for p, row in rows.items()]


def _worth_keeping(expressions: Iterable[sympy.Expr], totals: Iterable[sympy.Symbol]) -> list[Any]:
    """What the adjoint should look up, not work out again: totals, and function calls."""
    kept, stack = set(), list(expressions)
    while stack:
        part = stack.pop()
        if part in totals or (part.is_Function and not part.is_number):
            kept.add(part)
        else:
            stack.extend(part.args)
    return list(sympy.ordered(kept))


def _with_activities(term: sympy.Expr, activities: dict[sympy.Expr, sympy.Symbol]) -> sympy.Expr:
    """The term, with a symbol from ``activities`` for each part that depends on x alone."""
    if term == x or not term.has(x):
        return term
    if term.free_symbols == {x}:
        return activities.setdefault(term, sympy.Symbol(f"activity{len(activities)}"))
    parts = list(term.args)
    if term.is_Add or term.is_Mul:
        own, others = sympy.sift(parts, lambda part: part.free_symbols == {x}, binary=True)
        parts = [term.func(*own), *others]
    return term.func(*(_with_activities(part, activities) for part in parts))


def _link_functions(model: Model) -> tuple[list[str], int]:
    """The code that runs for each link and each regulator, and the scratch rows a gene needs."""
    totals, activities = list(model.totals.values()), dict[sympy.Expr, sympy.Symbol]()
    terms = [_with_activities(total.args[0], activities) for total in model.totals]
    multiplies = [total.func is LinkProduct for total in model.totals]
    rows, read = _rows(model.link_parameters)
    sent = [x] * any(term.has(x) for term in terms) + list(activities.values())
    by = {symbol: sympy.Symbol(f"by_{symbol}") for symbol in (x, y, *sent, *totals)}
    scratch = [*totals, *activities.values(), *(by[name] for name in activities.values())]
    place = {name: f"scratch, i * SCRATCH + {row}" for row, name in enumerate(scratch)}
    place[by[x]] = "by_state, i"

    def load(names: Iterable[sympy.Symbol]) -> str:
        return _tuple(f"load({place[name]})" if name in place else name for name in names)

    def store(names: Iterable[sympy.Symbol]) -> list[str]:
        return [f"store({place[name]}, found[{index}])" for index, name in enumerate(names)]

    def through(symbol: sympy.Symbol) -> sympy.Expr:
        return sum(by[t] * term.diff(symbol) for t, term in zip(totals, terms, strict=True))

    links = list(zip(totals, terms, multiplies, strict=True))
    by_sent, by_all = ([by[name] for name in names] for names in (sent, [x, *activities.values()]))
    by_level = sum((by[name] * form.diff(x) for form, name in activities.items()), by[x])
    return [
        _function("no_links(y)", f"return {_tuple(_lanes(sympy.S(int(m))) for m in multiplies)}"),
        _function("save(scratch, i, found)", *store(totals)),
        _function("restore(scratch, i)", f"return {load(totals)}"),
        _function(
            "activate(scratch, i, x)",
            *(f"store({place[name]}, {_code(form)})" for form, name in activities.items()),
            *(f"store({place[by[name]]}, 0.0)" for name in activities.values()),
        ),
        _function("regulator(scratch, i, x)", f"return {load(sent)}"),
        _function("by_regulator(scratch, i, by_state)", f"return {load(by_sent)}"),
        _function("save_by_regulator(scratch, i, by_state, found)", *store(by_sent)),
        _function(
            "activate_adjoint(scratch, i, x, by_state)",
            f"{_tuple(by_all)} = {load(by_all)}",
            f"store(by_state, i, {_code(by_level)})",
        ),
        _function(
            "gather(totals, sent, y, values, row, stride)",
            f"{_tuple(totals)}, {_tuple(sent)} = totals, sent",
            *read,
            f"return {_tuple(t * term if multiply else t + term for t, term, multiply in links)}",
        ),
        _function(
            "link_adjoint(backs, sent, y, by_sent, by_y, values, by_values, row, stride)",
            f"{_tuple(by[t] for t in totals)}, {_tuple(sent)} = backs, sent",
            f"{_tuple(by_sent)} = by_sent",
            *read,
            *(f"{by[t]} = {by[t]} / {_code(term)}" for t, term, multiply in links if multiply),
            *(f"credit(by_values, {row}, {_code(through(p))})" for p, row in rows.items()),
            f"return {_tuple(by[s] + through(s) for s in sent)}, {_code(by[y] + through(y))}",
        ),
    ], len(scratch)


def _gene_functions(model: Model) -> tuple[list[str], int]:
    """The code that runs for each gene, and the rows that a gene's step takes on the tape."""
    totals, (rows, read) = list(model.totals.values()), _rows(model.gene_parameters)
    # A product's derivative with respect to one factor is the product over that factor: the
    # product is multiplied in here, and the factor divided out for each link.
    by_total = [
        model.law.diff(name) * (name if total.func is LinkProduct else 1)
        for total, name in model.totals.items()
    ]
    by = {symbol: model.law.diff(symbol) for symbol in (y, *rows)}
    kept = _worth_keeping([*by_total, *by.values()], totals)
    names = {value: sympy.Symbol(f"kept{slot}") for slot, value in enumerate(kept, 1)}
    slots = {name: f"now + {slot} * stride" for slot, name in enumerate(names.values(), 1)}

    def through(derivative: sympy.Expr) -> sympy.Expr:
        return sympy.Symbol("back") * derivative.xreplace(names)

    return [
        _function(
            "law(totals, y, I, values, row, stride, tape, now)",
            f"{_tuple(totals)} = totals",
            *read,
            *(f"{name} = {_code(value)}" for value, name in names.items()),
            *(f"store(tape, {row}, {name})" for name, row in slots.items()),
            f"return {_code(model.law.xreplace(names))}",
        ),
        _function(
            "law_adjoint(back, y, I, values, by_values, row, stride, tape, now)",
            *read,
            *(f"{name} = load(tape, {row})" for name, row in slots.items()),
            *(f"credit(by_values, {row}, {_code(through(by[p]))})" for p, row in rows.items()),
            f"return {_lanes(through(by[y]))}, {_tuple(map(through, by_total))}",
        ),
    ], 1 + len(kept)


def law_source(model: Model, width: int, shared: bool) -> str:
    """Python source of what ``kernel.py`` describes, for lanes that share their values or do not.

    A parameter's value is at ``row`` of ``values``, and the next parameter's ``stride`` further on.
    """
    (for_links, scratch), (for_genes, slots) = _link_functions(model), _gene_functions(model)
    counts = len(model.link_parameters), len(model.gene_parameters), scratch, slots
    constants = (
        f"WIDTH, COPIES, SUMS = {(width, 1, 8) if shared else (width,) * 3}\n"
        f"LINKS, GENES, SCRATCH, SLOTS = {counts}\n"
        "load, store, add = lanes.rows(WIDTH)\n"
        "value, credit = lanes.rows(WIDTH, COPIES)[0], lanes.rows(WIDTH, SUMS)[2]\n"
    )
    return "\n\n".join([constants, *for_links, *for_genes])
