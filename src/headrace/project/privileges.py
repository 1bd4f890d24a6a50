"""What a GRANT statement, or a bundle's `grants`, can give on each family of object."""

from __future__ import annotations

ALL = "ALL PRIVILEGES"

_OF_ANY = (ALL, "MANAGE", "APPLY TAG")
_OF_TABLES, _OF_VOLUMES = ("SELECT", "MODIFY", "REFRESH"), ("READ VOLUME", "WRITE VOLUME")
_CREATE = tuple(f"CREATE {kind}" for kind in ("TABLE", "VOLUME", "FUNCTION", "MATERIALIZED VIEW", "MODEL"))
_OF_SCHEMAS = (*_OF_ANY, *_OF_TABLES, *_OF_VOLUMES, *_CREATE, "EXECUTE", "USE SCHEMA", "EXTERNAL USE SCHEMA")
#: An object inherits, from its schema and catalog, those that it has itself.
PRIVILEGES = {
    "table": (*_OF_ANY, *_OF_TABLES),
    "volume": (*_OF_ANY, *_OF_VOLUMES),
    "function": (*_OF_ANY, "EXECUTE"),
    "schema": _OF_SCHEMAS,
    "catalog": (*_OF_SCHEMAS, "USE CATALOG", "CREATE SCHEMA", "BROWSE"),
}
