"""Headrace runs Databricks Lakeflow jobs and declarative pipelines on your own machine."""
