"""What user code gets for `import delta`: the API of Delta Lake's Python package, on our tables."""

from __future__ import annotations

from types import ModuleType

from headrace.session.delta.builder import DeltaTableBuilder, IdentityGenerator
from headrace.session.delta.exceptions import exceptions_module
from headrace.session.delta.merge import DeltaMergeBuilder
from headrace.session.delta.table import DeltaOptimizeBuilder, DeltaTable
from headrace.session.delta.target import CONTEXT

__all__ = ["CONTEXT", "modules"]


def modules() -> dict[str, ModuleType]:
    """By name, for `sys.modules`."""
    package, tables, exceptions = ModuleType("delta"), ModuleType("delta.tables"), exceptions_module()
    for offered in (DeltaTable, DeltaMergeBuilder, DeltaOptimizeBuilder, DeltaTableBuilder, IdentityGenerator):
        setattr(tables, offered.__name__, offered)
    vars(package).update(
        __path__=[],
        tables=tables,
        exceptions=exceptions,
        DeltaTable=DeltaTable,
        configure_spark_with_delta_pip=lambda builder, *_, **__: builder,
    )
    return {"delta": package, "delta.tables": tables, "delta.exceptions": exceptions}
