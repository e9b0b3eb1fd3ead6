"""Keeps MLflow in step with the records and the report, which stay the source of truth.

    sync       the ways in: log these records, or bring a whole profile up to date
    runs       one record as an MLflow run, with its model from `packaging`
    live       a run's curves while it trains
    labels     a run's name, title and level of each factor
    studies    a study's entry, with its finding, tables and figures
    tags       the tags that are ours
    store      the connection and the experiments
    ui         addresses and saved views in MLflow's UI, and the server
    internals  all that MLflow has no public call for, with opening.js for its UI

MLflow takes seconds to import, so each module imports it only inside the functions that use it.
"""
