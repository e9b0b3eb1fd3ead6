"""Keeps MLflow in step with the records and the report, which stay the source of truth.

MLflow takes seconds to import, so each module imports it only inside the functions that use it.
"""
