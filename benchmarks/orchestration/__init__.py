"""Chains of empty tasks, on Headrace and on Dagster."""
