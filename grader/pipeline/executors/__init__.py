"""Run evaluations in local processes or on a Dask cluster."""
