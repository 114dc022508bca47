"""A number type for numba kernels that carries ``WIDTH`` doubles at once.

A kernel written for one simulation then runs ``WIDTH`` of them, one in each lane. The type is an
LLVM vector, which LLVM splits into whatever registers the processor has (AVX-512, AVX2, NEON).
Lanes never mix, so a simulation gives the same bits whichever lane it runs in.

In a kernel, ``load(array, (i, j))`` reads ``WIDTH`` numbers from ``array[i, j]`` onwards, ``store``
and ``add`` write there, and ``+ - * /`` work between lanes and plain numbers.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, njit, types
from numba.core import cgutils
from numba.extending import models, overload, register_jitable, register_model

WIDTH = 16
intrinsic: Any = extending.intrinsic  # its stubs do not know that numba supplies the first argument

_DOUBLES = ir.VectorType(ir.DoubleType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(64), WIDTH)

# Small functions that LLVM must paste into their callers, so that lanes stay in registers.
inline = njit(forceinline=True, error_model="numpy")


class _Lanes(types.Type):
    pass


_lanes = _Lanes("lanes")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _DOUBLES)


@register_jitable
def zeros(shape: tuple[int, ...]) -> np.ndarray:
    """Zeros with a last axis of lanes, aligned so that no register straddles two cache lines."""
    size = WIDTH
    for length in shape:
        size *= length
    memory = np.zeros(size + 8)
    skip = (8 - np.int64(memory.ctypes.data) // 8) % 8
    return memory[skip : skip + size].reshape(shape + (WIDTH,))  # noqa: RUF005


def _widen(context: Any, builder: Any, value: Any, numba_type: Any) -> Any:
    """Copy a plain number into every lane."""
    if numba_type == _lanes:
        return value
    number = context.cast(builder, value, numba_type, types.float64)
    first = builder.insert_element(_DOUBLES(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, args[0])
    parts = zip(cgutils.unpack_tuple(builder, args[1]), index_type, strict=True)
    index = [context.cast(builder, part, kind, types.intp) for part, kind in parts]
    index += [context.get_constant(types.intp, 0)] * (array_type.ndim - len(index))
    pointer = cgutils.get_item_pointer(context, builder, array_type, array, index)
    return builder.bitcast(pointer, _DOUBLES.as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=8)

    return _lanes(array, index), emit


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        vector = _widen(context, builder, args[2], value)
        builder.store(vector, _address(context, builder, signature, args), align=8)

    return types.void(array, index, value), emit


@inline
def add(array: np.ndarray, index: tuple[int, ...], value: Any) -> None:
    store(array, index, load(array, index) + value)


def _elementwise(instructions: Callable[..., Any]) -> Any:
    """An operation on two operands, either of which may be a plain number."""

    @intrinsic
    def operation(_: Any, a: Any, b: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            left, right = _widen(context, builder, args[0], a), _widen(context, builder, args[1], b)
            return instructions(builder, left, right)

        return _lanes(a, b), emit

    return operation


def _define(symbol: Callable[..., Any], instruction: str) -> None:
    # "contract" lets a product and a sum fuse. Nothing is reordered, and NaN stays NaN.
    operation = _elementwise(
        lambda llvm, a, b: getattr(llvm, instruction)(a, b, flags=["contract"])
    )

    @overload(symbol, jit_options={"forceinline": True})
    def _(a, b):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
        return (lambda a, b: operation(a, b)) if _lanes in (a, b) else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")

spread = _elementwise(lambda llvm, value, _: value)
at_least = _elementwise(lambda llvm, x, low: llvm.select(llvm.fcmp_ordered("<", x, low), low, x))
at_most = _elementwise(lambda llvm, x, top: llvm.select(llvm.fcmp_ordered(">", x, top), top, x))
_shift_left = _elementwise(
    lambda llvm, x, bits: llvm.bitcast(
        llvm.shl(llvm.bitcast(x, _INTEGERS), llvm.fptosi(bits, _INTEGERS)), _DOUBLES
    )
)

_LOG2_HIGH = 0.6931471803691238  # few enough bits that whole multiples of it are exact
_LOG2_LOW = 1.9082149292705877e-10
_ROUND = 1.5 * 2**52 + 1023  # adding it rounds to a whole number, left in the low bits with a bias
_TAYLOR = tuple(1 / math.factorial(order) for order in range(14))


@inline
def _split_exp(x: Any) -> tuple[Any, Any]:
    """``2**m`` and ``exp(r) - 1``, where ``x = m log 2 + r``. libm's exp takes one lane a call."""
    x = at_most(at_least(x, -708.0), 708.0)
    rounded = x * (1 / math.log(2)) + _ROUND
    m = rounded - _ROUND
    r = x - m * _LOG2_HIGH - m * _LOG2_LOW
    c, r2 = _TAYLOR, r * r
    r4 = r2 * r2
    low = (c[2] + c[3] * r) + (c[4] + c[5] * r) * r2
    middle = (c[6] + c[7] * r) + (c[8] + c[9] * r) * r2
    high = (c[10] + c[11] * r) + (c[12] + c[13] * r) * r2
    return _shift_left(rounded, 52), r + r2 * (low + r4 * (middle + r4 * high))


@inline
def exp(x: Any) -> Any:
    """The exponential, to a few units in the last place; constant beyond ±708."""
    power, rest = _split_exp(x)
    return power * rest + power


@inline
def logistic(x: Any) -> Any:
    return 1.0 / (1.0 + exp(-1.0 * x))


@inline
def tanh(x: Any) -> Any:
    power, rest = _split_exp(2.0 * x)
    exp_minus_one = power * rest + (power - 1.0)
    return exp_minus_one / (exp_minus_one + 2.0)


def _from_libm(name: str, arity: int) -> Any:
    def call(llvm: Any, *operands: Any) -> Any:
        kind = ir.FunctionType(_DOUBLES, [_DOUBLES] * arity)
        function = cgutils.get_or_insert_function(llvm.module, kind, f"llvm.{name}.v{WIDTH}f64")
        return llvm.call(function, operands[:arity])

    return _elementwise(call)


power, _log = _from_libm("pow", 2), _from_libm("log", 1)


@inline
def log(x: Any) -> Any:
    return _log(x, x)
