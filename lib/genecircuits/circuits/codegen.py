"""Write the functions that ``kernel.py`` needs from a rate law. SymPy takes the derivatives."""

from collections.abc import Iterable
from typing import Any

import sympy
from sympy.printing.str import StrPrinter

from genecircuits.circuits.models import I, LinkProduct, Model, x, y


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
    return f"lanes.spread({_code(expression)}, 0.0)" if expression.is_number else _code(expression)


def _function(signature: str, *lines: str) -> str:
    return f"@lanes.inline\ndef {signature}:\n" + "".join(f"    {line}\n" for line in lines)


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


def law_source(model: Model) -> str:
    """Python source of the five functions that ``kernel.py`` describes."""
    totals = list(model.totals.values())
    terms = [total.args[0] for total in model.totals]
    multiplies = [total.func is LinkProduct for total in model.totals]
    back = sympy.Symbol("back")
    backs = sympy.symbols(f"back:{len(totals)}")
    links, genes = list(enumerate(model.link_parameters)), list(enumerate(model.gene_parameters))
    read_links = [f"{_code(p)} = lanes.load(links, (i, j, {index}))" for index, p in links]
    read_genes = [f"{_code(p)} = lanes.load(genes, (i, {index}))" for index, p in genes]

    # A product's derivative with respect to one factor is the product over that factor: the
    # product is multiplied in once a gene, and the factor divided out for each link.
    by_total = [
        model.law.diff(total) * (total if multiply else 1)
        for total, multiply in zip(totals, multiplies, strict=True)
    ]

    def through_links(symbol: sympy.Symbol) -> str:
        parts = zip(backs, terms, multiplies, strict=True)
        return _lanes(sum(b * t.diff(symbol) / (t if multiply else 1) for b, t, multiply in parts))

    by_symbol = {symbol: model.law.diff(symbol) for symbol in (y, *model.gene_parameters)}
    kept = _worth_keeping([*by_total, *by_symbol.values()], totals)
    names = {value: sympy.Symbol(f"kept{slot}") for slot, value in enumerate(kept, 1)}

    def through_law(derivative: sympy.Expr) -> sympy.Expr:
        return back * derivative.xreplace(names)

    gathered = [
        total * term if multiply else total + term
        for total, term, multiply in zip(totals, terms, multiplies, strict=True)
    ]
    functions = [
        f"SLOTS = {1 + len(kept)}\n",
        _function(
            "no_links()", f"return ({''.join(f'{_lanes(sympy.S(int(m)))}, ' for m in multiplies)})"
        ),
        _function(
            f"gather(totals, {x}, {y}, links, i, j)",
            f"{_tuple(totals)} = totals",
            *read_links,
            f"return {_tuple(gathered)}",
        ),
        _function(
            f"law(totals, {y}, {I}, genes, tape, t, i)",
            f"{_tuple(totals)} = totals",
            *read_genes,
            *(f"{name} = {_code(value)}" for value, name in names.items()),
            *(f"lanes.store(tape, (t, i, {n}), {v})" for n, v in enumerate(names.values(), 1)),
            f"return {_code(model.law.xreplace(names))}",
        ),
        _function(
            f"law_adjoint(back, {y}, {I}, genes, by_genes, tape, t, i)",
            *read_genes,
            *(f"{v} = lanes.load(tape, (t, i, {n}))" for n, v in enumerate(names.values(), 1)),
            *(
                f"lanes.add(by_genes, (i, {n}), {_code(through_law(by_symbol[p]))})"
                for n, p in genes
            ),
            f"return {_lanes(through_law(by_symbol[y]))}, {_tuple(map(through_law, by_total))}",
        ),
        _function(
            f"link_adjoint(backs, {x}, {y}, links, by_links, i, j)",
            f"{_tuple(backs)} = backs",
            *read_links,
            *(f"lanes.add(by_links, (i, j, {n}), {through_links(p)})" for n, p in links),
            f"return {through_links(x)}, {through_links(y)}",
        ),
    ]
    return "\n\n".join(functions)
