"""DNA motif analysis on Dask."""
