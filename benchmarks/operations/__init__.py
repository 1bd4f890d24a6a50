"""Everyday operations, the same script on Headrace and on warm Apache Spark with Delta Lake."""
