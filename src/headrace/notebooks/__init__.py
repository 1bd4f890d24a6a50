"""Notebooks: their formats, magics and `dbutils`."""
