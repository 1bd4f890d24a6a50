"""The tables of the state database. A change here needs a migration and a new `REVISION`."""

from sqlalchemy import JSON, Column, MetaData, String, Table

REVISION = "0001"

metadata = MetaData()

catalog_objects = Table(
    "catalog_objects",
    metadata,
    Column("family", String, primary_key=True),
    Column("parent", String, primary_key=True),
    Column("name", String, primary_key=True),
    Column("definition", JSON, nullable=False),
)
