"""One module or package per command: read the input, build the dask graph, store the results."""
