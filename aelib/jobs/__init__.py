"""Run many fits: the cache, the workers and Dask."""
