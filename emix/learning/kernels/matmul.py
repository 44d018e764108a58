"""A float32 matrix product for the small, narrow shapes of a recurrent network.

BLAS copies its operands into panels on every call and is slow on outputs a few columns wide. Here a tile of
the result stays in registers and the operands are read where they lie. The tile is written with LLVM's
portable vectors, which become AVX-512, AVX2, SSE or NEON instructions as the machine allows.
"""

from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from emix.compiled import kernel
from emix.learning.kernels.arrays import Floats

LANES = 16
TILE_ROWS = 6  # with AVX2, twelve registers of sums, two of operands and two spare
# AVX-512 needs twice the width to keep twelve registers busy. Each sum has the same order either way.
WIDE_TILE = 2 * LANES if binding.get_host_cpu_features().get("avx512f") else LANES


@kernel
def add_product(start: Floats, left: Floats, right: Floats, out: Floats) -> None:
    """Set out = start + left @ right.

    `start` may be `out` itself, or a single row such as a bias. `left` may be a transposed view. The other
    three have contiguous rows whose length is a multiple of LANES. Extra rows of `right` are ignored.
    """
    rows, columns = out.shape
    whole, wide = rows - rows % TILE_ROWS, columns - columns % WIDE_TILE
    for column in range(0, wide, WIDE_TILE):
        for row in range(0, whole, TILE_ROWS):
            _tile(TILE_ROWS, WIDE_TILE, start, left, right, out, row, column)
    for column in range(0, columns, LANES):
        for row in range(0, whole if column >= wide else 0, TILE_ROWS):
            _tile(TILE_ROWS, LANES, start, left, right, out, row, column)
        row = whole
        if rows - row >= 3:
            _tile(3, LANES, start, left, right, out, row, column)
            row += 3
        if rows - row == 2:
            _tile(2, LANES, start, left, right, out, row, column)
        elif rows - row == 1:
            _tile(1, LANES, start, left, right, out, row, column)


@kernel
def add_rows(matrix: Floats, total: Floats) -> None:
    """Add the sum of the rows of `matrix` to the single row `total`."""
    add_product(total, np.ones((1, len(matrix)), np.float32), matrix, total)


def _define_tile(
    _: Any, height: Any, width: Any, start: Any, left: Any, right: Any, out: Any, row: Any, column: Any
) -> Any:
    """Compute the block of `add_product` that is `height` by `width` and has its corner at (row, column)."""
    all_float32 = all(array.dtype == types.float32 for array in (start, left, right, out))
    if not (
        isinstance(height, types.IntegerLiteral) and isinstance(width, types.IntegerLiteral) and all_float32
    ):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        lanes = width.literal_value
        vector = ir.VectorType(ir.FloatType(), lanes)
        index = context.get_value_type(types.intp)
        multiply_add = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector] * 3), f"llvm.fmuladd.v{lanes}f32"
        )
        start, left, right, out = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args[2:6], arguments[2:6], strict=True)
        )
        rows = [builder.add(arguments[6], index(offset)) for offset in range(height.literal_value)]
        column = arguments[7]

        def at(array: Any, i: Any, j: Any, kind: Any = vector) -> Any:
            down, across = cgutils.unpack_tuple(builder, array.strides)
            offset = builder.add(builder.mul(i, down), builder.mul(j, across))
            address = builder.gep(builder.bitcast(array.data, cgutils.voidptr_t), [offset])
            return builder.bitcast(address, kind.as_pointer())

        def spread(scalar: Any) -> Any:
            first = builder.insert_element(vector(ir.Undefined), scalar, cgutils.int32_t(0))
            return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, lanes)(None))

        one_start_row = builder.icmp_signed("==", builder.extract_value(start.shape, 0), index(1))
        starts = [at(start, builder.select(one_start_row, index(0), i), column) for i in rows]
        sums = [cgutils.alloca_once_value(builder, builder.load(address, align=4)) for address in starts]
        with cgutils.for_range(builder, builder.extract_value(left.shape, 1)) as loop:
            right_row = builder.load(at(right, loop.index, column), align=4)
            for i, total in zip(rows, sums, strict=True):
                factor = spread(builder.load(at(left, i, loop.index, ir.FloatType())))
                builder.store(builder.call(multiply_add, [factor, right_row, builder.load(total)]), total)
        for i, total in zip(rows, sums, strict=True):
            builder.store(builder.load(total), at(out, i, column), align=4)

    return types.void(height, width, start, left, right, out, types.intp, types.intp), generate


_tile: Any = intrinsic(prefer_literal=True)(_define_tile)
