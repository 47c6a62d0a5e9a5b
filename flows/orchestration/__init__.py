"""Prefect and Dask."""
