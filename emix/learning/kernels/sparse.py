"""Store an array without its zeros. NumPy's boolean indexing does the same, but visits every entry."""

from typing import Any, NamedTuple, Self

import numpy as np
from numba.cpython.unsafe import numbers
from numpy.typing import NDArray

from emix.compiled import kernel
from emix.learning.kernels.arrays import Floats

Bits = NDArray[np.uint64]
trailing_zeros: Any = numbers.trailing_zeros


class Sparse(NamedTuple):
    shape: tuple[int, ...]
    present: Bits  # one per entry
    values: Floats

    @classmethod
    def of(cls, array: Floats) -> Self:
        flat = array.reshape(-1)
        kept = np.zeros(flat.size + -flat.size % 64, np.bool_)
        np.not_equal(flat.view(np.uint32), 0, out=kept[: flat.size])  # by its bits, so that -0.0 is kept too
        present = np.packbits(kept, bitorder="little").view("<u8")
        values = np.empty(np.count_nonzero(kept), np.float32)
        _copy_present(present, flat, values, False)
        return cls(array.shape, present, values)

    def unpack(self) -> Floats:
        array = np.zeros(self.shape, np.float32)
        _copy_present(self.present, array.reshape(-1), self.values, True)
        return array


@kernel
def _copy_present(present: Bits, dense: Floats, values: Floats, to_dense: bool) -> None:
    one, count = np.uint64(1), np.uint64(0)
    for word, bits in enumerate(present):
        while bits:
            entry = np.uint64(64 * word) + trailing_zeros(bits)
            if to_dense:
                dense[entry] = values[count]
            else:
                values[count] = dense[entry]
            count += one
            bits &= bits - one
