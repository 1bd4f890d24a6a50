"""Mends of whole queries."""
