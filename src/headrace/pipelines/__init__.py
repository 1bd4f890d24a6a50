"""Declarative pipelines: declarations, the graph that they make, and its updates."""
