"""Compiled loops for directed information between time series."""

import numpy as np

from motifdask.compiled import kernel


@kernel
def step_information(
    sources: np.ndarray, targets: np.ndarray, levels: int, n_log_n: np.ndarray, out: np.ndarray
) -> None:
    """Fill ``out[0]`` (DTI) and ``out[1]`` (transfer), of shape (targets, sources).

    A step's code is ``before * levels + now``, or ``levels ** 2`` if either value is missing.
    ``n_log_n`` is in fixed point, so the order of a sum cannot change it, and so is ``out``.
    """
    pairs = levels * levels
    stride = pairs + 1
    table = np.zeros(stride * stride, np.uint32)
    by_pair = np.zeros(pairs, np.uint32)
    by_past = np.zeros(levels, np.uint32)
    for t in range(len(targets)):
        target = targets[t]
        for s in range(len(sources)):
            source = sources[s]
            table[:] = 0
            for step in range(len(source)):
                table[np.uint32(target[step] * stride + source[step])] += 1
            dti = transfer = steps = 0
            for y_before in range(levels):
                by_pair[:] = 0
                by_past[:] = 0
                n_before = 0
                for y_now in range(levels):
                    row = (y_before * levels + y_now) * stride
                    n_pair = 0
                    for x_before in range(levels):
                        n_past = 0
                        for x in range(x_before * levels, (x_before + 1) * levels):
                            count = table[np.uint32(row + x)]
                            dti += n_log_n[count]
                            by_pair[np.uint32(x)] += count
                            n_past += count
                        transfer += n_log_n[np.uint32(n_past)]
                        by_past[x_before] += n_past
                        n_pair += n_past
                    dti -= n_log_n[np.uint32(n_pair)]
                    transfer -= n_log_n[np.uint32(n_pair)]
                    n_before += n_pair
                for x in range(pairs):
                    dti -= n_log_n[by_pair[x]]
                for x in range(levels):
                    transfer -= n_log_n[by_past[x]]
                dti += n_log_n[n_before]
                transfer += n_log_n[n_before]
                steps += n_before
            out[0, t, s] = dti / max(steps, 1)
            out[1, t, s] = transfer / max(steps, 1)
