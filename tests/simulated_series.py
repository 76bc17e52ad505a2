"""Simulated expression series, of shape (genes, replicates, times)."""

import numpy as np
import pandas as pd


def autocorrelated(rng, genes, replicates, times, memory):
    values = rng.normal(size=(genes, replicates, times))
    values[..., 0] /= np.sqrt(1 - memory**2)
    for time in range(1, times):
        values[..., time] += memory * values[..., time - 1]
    return values


def coupled(rng, replicates, times, strength=0.8):
    """Gene 0 drives gene 1, one step later."""
    values = autocorrelated(rng, 2, replicates, times + 1, 0.5)
    values[1, :, 1:] += strength * values[0, :, :-1]
    return values[..., 1:]


def with_trend(rng, genes, replicates, times):
    trend = np.cumsum(rng.normal(1, 1, times))
    return autocorrelated(rng, genes, replicates, times, 0.3) + trend


def with_offsets(rng, genes, replicates, times):
    return autocorrelated(rng, genes, replicates, times, 0.3) + rng.normal(0, 3, (replicates, 1))


def with_lost_samples(rng, genes, replicates, times):
    values = with_trend(rng, genes, replicates, times)
    values[:, rng.random((replicates, times)) < 0.15] = np.nan
    return values


def as_frame(values):
    genes, replicates, times = values.shape
    frame = pd.DataFrame(values.reshape(genes, -1).T, columns=[f"g{n:02}" for n in range(genes)])
    frame.insert(0, "time", np.tile(np.arange(times), replicates))
    frame.insert(1, "replicate", np.repeat(np.arange(replicates), times))
    return frame
