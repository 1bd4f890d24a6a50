# Databricks notebook source
# MAGIC %md Runs only after a failure. Its start notifies whoever is on call; it removes half-written files.

# COMMAND ----------

from pathlib import Path

drafts = list(Path(f"/Volumes/{dbutils.widgets.get('catalog')}/bronze/landing").glob("*/_*.partial"))
for draft in drafts:
    draft.unlink()

dbutils.notebook.exit(f"{dbutils.widgets.get('states')}; removed {len(drafts)} partial files")
