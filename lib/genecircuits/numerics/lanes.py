"""A number type for numba kernels that carries several doubles at once.

A kernel written for one simulation then runs several, one in each lane. The type is an LLVM
vector, which LLVM splits into whatever registers the processor has (AVX-512, AVX2, NEON). Lanes
never mix, so a simulation gives the same bits whichever lane it runs in.

A kernel sees a contiguous array as numbered rows of one double a lane, whatever its shape. It
reads and writes them with what ``rows`` returns, and ``+ - * /`` work between lanes and numbers.
"""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, njit, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

intrinsic: Any = extending.intrinsic  # its stubs do not know that numba supplies the first argument

# Small functions that LLVM must paste into their callers, so that lanes stay in registers. They
# allocate nothing, and so can do without numba's reference counts.
_BARE: Any = {"error_model": "numpy", "_nrt": False}
inline = njit(forceinline=True, **_BARE | {"no_cpython_wrapper": True})
kernel = njit(cache=True, nogil=True, **_BARE)


class _Lanes(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"lanes{width}")


def _doubles(width: int) -> ir.VectorType:
    return ir.VectorType(ir.DoubleType(), width)


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        super().__init__(manager, lanes, _doubles(lanes.width))


@njit(cache=True, nogil=True)
def empty(size: int) -> np.ndarray:
    """A flat array, aligned so that no register straddles two cache lines."""
    memory = np.empty(size + 8)
    skip = (8 - np.int64(memory.ctypes.data) // 8) % 8
    return memory[skip : skip + size]


def _pick(llvm: Any, vector: Any, lanes: list[int], more: Any = None) -> Any:
    chosen = ir.VectorType(ir.IntType(32), len(lanes))(lanes)
    return llvm.shuffle_vector(vector, more or vector, chosen)


def _address(context: Any, llvm: Any, signature: Any, args: Any, length: int) -> Any:
    """Of a row, for a function whose first arguments are an array and the row's number."""
    data = context.make_array(signature.args[0])(context, llvm, args[0]).data
    row = context.cast(llvm, args[1], signature.args[1], types.intp)
    first = llvm.gep(data, [llvm.mul(row, row.type(length))], inbounds=True)
    return llvm.bitcast(first, _doubles(length).as_pointer())


def _widen(context: Any, llvm: Any, value: Any, kind: Any, width: int) -> Any:
    """Copy a plain number into every lane."""
    if isinstance(kind, _Lanes):
        return value
    number = context.cast(llvm, value, kind, types.float64)
    first = llvm.insert_element(_doubles(1)(ir.Undefined), number, ir.IntType(32)(0))
    return _pick(llvm, first, [0] * width)


def rows(width: int, length: int = 0) -> tuple[Any, Any, Any]:
    """``load(array, row)``, ``store(array, row, lanes)`` and ``add(array, row, lanes)``.

    They work with ``width`` lanes. If rows have a shorter ``length``, ``load`` repeats a row to
    fill the lanes, and ``add`` sums the lanes into it.
    """
    length = length or width
    address = partial(_address, length=length)

    @intrinsic
    def load(_: Any, array: Any, row: Any) -> Any:
        def emit(context: Any, llvm: Any, signature: Any, args: Any) -> Any:
            found = llvm.load(address(context, llvm, signature, args), align=8)
            return _pick(llvm, found, [lane % length for lane in range(width)])

        return _Lanes(width)(array, row), emit

    @intrinsic
    def store(_: Any, array: Any, row: Any, value: Any) -> Any:
        def emit(context: Any, llvm: Any, signature: Any, args: Any) -> None:
            vector = _widen(context, llvm, args[2], value, length)
            llvm.store(vector, address(context, llvm, signature, args), align=8)

        return types.void(array, row, value), emit

    @intrinsic
    def add(_: Any, array: Any, row: Any, value: Any) -> Any:
        def emit(context: Any, llvm: Any, signature: Any, args: Any) -> None:
            place = address(context, llvm, signature, args)
            total, vector = llvm.load(place, align=8), _widen(context, llvm, args[2], value, width)
            for first in range(0, width, length):
                part = _pick(llvm, vector, list(range(first, first + length)))
                total = llvm.fadd(total, part, flags=["contract"])
            llvm.store(total, place, align=8)

        return types.void(array, row, value), emit

    return load, store, add


@intrinsic
def transposed(_: Any, array: Any, row: Any) -> Any:
    """Eight rows of eight lanes, from ``row`` on, as a tuple with one lane's eight values in each."""
    result = types.UniTuple(_Lanes(8), 8)

    def emit(context: Any, llvm: Any, signature: Any, args: Any) -> Any:
        first = _address(context, llvm, signature, args, 8)
        rows = [llvm.load(llvm.gep(first, [ir.IntType(32)(k)]), align=8) for k in range(8)]
        for bit in (1, 2, 4):  # swap this bit between the row's number and the lane's
            picks = [
                [lane & ~bit | k & bit | 8 * bool(lane & bit) for lane in range(8)]
                for k in range(8)
            ]
            rows = [_pick(llvm, rows[k & ~bit], picks[k], rows[k | bit]) for k in range(8)]
        return context.make_tuple(llvm, result, rows)

    return result(array, row), emit


def _elementwise(instructions: Callable[..., Any]) -> Any:
    """An operation on two operands, one of which may be a plain number."""

    @intrinsic
    def operation(_: Any, a: Any, b: Any) -> Any:
        lanes = a if isinstance(a, _Lanes) else b

        def emit(context: Any, llvm: Any, signature: Any, args: Any) -> Any:
            pairs = zip(args, (a, b), strict=True)
            return instructions(llvm, *(_widen(context, llvm, *p, lanes.width) for p in pairs))

        return lanes(a, b), emit

    return operation


def _define(symbol: Callable[..., Any], instruction: str) -> None:
    # "contract" lets a product and a sum fuse. Nothing is reordered, and NaN stays NaN.
    operation = _elementwise(
        lambda llvm, a, b: getattr(llvm, instruction)(a, b, flags=["contract"])
    )

    @overload(symbol, jit_options={"forceinline": True})
    def _(a, b):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
        if isinstance(a, _Lanes) or isinstance(b, _Lanes):
            return lambda a, b: operation(a, b)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


def _into_exponent(llvm: Any, x: Any, _: Any) -> Any:
    integers = ir.VectorType(ir.IntType(64), x.type.count)
    return llvm.bitcast(llvm.shl(llvm.bitcast(x, integers), integers([52] * x.type.count)), x.type)


spread = _elementwise(lambda llvm, value, like: value)  # a number, in as many lanes as ``like``
at_least = _elementwise(lambda llvm, x, low: llvm.select(llvm.fcmp_ordered("<", x, low), low, x))
at_most = _elementwise(lambda llvm, x, top: llvm.select(llvm.fcmp_ordered(">", x, top), top, x))
_two_to_the = _elementwise(_into_exponent)

_LOG2_HIGH = 0.6931471803691238  # few enough bits that whole multiples of it are exact
_LOG2_LOW = 1.9082149292705877e-10
_ROUND = 1.5 * 2**52 + 1023  # adding it rounds to a whole number, left in the low bits with a bias
_PADE = tuple(math.comb(6, order) / math.perm(12, order) for order in range(7))


@inline
def _split_exp(x: Any, factor: float) -> tuple[Any, Any, Any]:
    """``exp(factor * x)`` as ``power * (even + odd) / (even - odd)``. libm's takes a lane a call.

    The power is of 2, and the ratio is Padé's approximant of what remains. Its division is
    shared with the one that the logistic function and tanh need anyway.
    """
    x = factor * at_most(at_least(x, -708.0 / abs(factor)), 708.0 / abs(factor))
    rounded = x * (1 / math.log(2)) + _ROUND
    m = rounded - _ROUND
    r = x - m * _LOG2_HIGH - m * _LOG2_LOW
    c, r2 = _PADE, r * r
    even = c[0] + r2 * (c[2] + r2 * (c[4] + r2 * c[6]))
    return _two_to_the(rounded, rounded), even, r * (c[1] + r2 * (c[3] + r2 * c[5]))


@inline
def exp(x: Any) -> Any:
    """The exponential, to a few units in the last place; constant beyond ±708."""
    power, even, odd = _split_exp(x, 1.0)
    return power * ((even + odd) / (even - odd))


@inline
def logistic(x: Any) -> Any:
    power, even, odd = _split_exp(x, -1.0)
    return (even - odd) / ((even - odd) + power * (even + odd))


@inline
def tanh(x: Any) -> Any:
    power, even, odd = _split_exp(x, 2.0)
    below, above = power - 1.0, power + 1.0
    return (below * even + above * odd) / (above * even + below * odd)


def _from_libm(name: str, arity: int) -> Any:
    def call(llvm: Any, *operands: Any) -> Any:
        lanes = operands[0].type
        kind, symbol = ir.FunctionType(lanes, [lanes] * arity), f"llvm.{name}.v{lanes.count}f64"
        return llvm.call(
            cgutils.get_or_insert_function(llvm.module, kind, symbol), operands[:arity]
        )

    return _elementwise(call)


power, _log = _from_libm("pow", 2), _from_libm("log", 1)


@inline
def log(x: Any) -> Any:
    return _log(x, x)
