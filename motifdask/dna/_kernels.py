"""Compiled loops over packed sequences."""

import numpy as np

from motifdask.compiled import kernel


@kernel
def copy_spans(codes: np.ndarray, starts: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(starts)):
        source = codes[starts[row] :]
        target = out[offsets[row] : offsets[row + 1]]
        for position in range(len(target)):
            target[position] = source[position]
