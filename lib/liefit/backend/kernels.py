"""Loops compiled for the CPU."""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba import extending

intrinsic: Any = extending.intrinsic  # its annotations count the typing context as an argument


def compiled(fastmath: bool | set[str] = True) -> Callable[[Callable[..., Any]], Any]:
    """Return a decorator that compiles. The code is kept on disk, where it can be written."""

    def decorate(function: Callable[..., Any]) -> Any:
        options: dict[str, Any] = {"nogil": True, "fastmath": fastmath, "error_model": "numpy"}
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:  # a read-only install, and a read-only home
            return numba.njit(**options)(function)

    return decorate


@intrinsic
def mixed_runs(typing_context: Any, flat: Any, starts: Any, weights: Any, channels: Any) -> Any:
    """Give a kernel Σ_i weights[i] · flat[starts[i] : starts[i] + 4 · len(channels)], as a tuple.

    Numba vectorises no loop so short, so this asks LLVM for the vector operations.
    """
    width = 4 * len(channels)
    result = numba.types.UniTuple(flat.dtype, width)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(flat)(context, builder, arguments[0]).data
        vector = ir.VectorType(context.get_value_type(flat.dtype), width)
        lanes = [ir.IntType(32)(lane) for lane in range(width)]
        total = vector(None)
        for i in range(len(starts)):
            address = builder.gep(data, [builder.extract_value(arguments[1], i)])
            run = builder.load(builder.bitcast(address, vector.as_pointer()), align=4)
            given = builder.extract_value(arguments[2], i)
            weight = context.cast(builder, given, weights.dtype, flat.dtype)
            factors = vector(None)
            for lane in lanes:
                factors = builder.insert_element(factors, weight, lane)
            total = builder.fadd(total, builder.fmul(run, factors))
        values = [builder.extract_element(total, lane) for lane in lanes]
        return context.make_tuple(builder, result, values)

    return result(flat, starts, weights, channels), emit
