"""Run Databricks Lakeflow jobs and declarative pipelines, unchanged, on your own machine."""

import warnings

# Raised on import by every PySpark 4.2 client; the tests run its pandas paths on pandas 3.
warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas", FutureWarning)
