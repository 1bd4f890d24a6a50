# Databricks notebook source
from datetime import date

catalog = dbutils.widgets.get("catalog")
processing_date = date.fromisoformat(dbutils.widgets.get("processing_date"))
landed = f"/Volumes/{catalog}/bronze/landing/{processing_date}"
this_night = f"processing_date = DATE '{processing_date}'"

spark.catalog.setCurrentCatalog(catalog)
