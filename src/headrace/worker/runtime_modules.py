"""The modules through which code on Databricks imports `spark` and `dbutils`."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, Self

from headrace.errors import unsupported

_Attributes = Callable[[], Mapping[str, Any]]
_SDK_HOOKS = ("init_runtime_native_auth", "init_runtime_legacy_auth", "init_runtime_repl_auth")


def provide_runtime_modules(given: Mapping[str, Any], spark: Callable[[], Any]) -> None:
    """Ours come before an installed SDK's or Databricks Connect's, which would look for a workspace."""

    def runtime() -> dict[str, Any]:
        names = {name: value for name, value in given.items() if not name.startswith("_")}
        return {**names, "__all__": list(names), **dict.fromkeys(_SDK_HOOKS)}

    def connect() -> dict[str, Any]:
        return {"DatabricksSession": type("DatabricksSession", (), {"builder": _SessionBuilder(spark)})}

    ours: dict[str, _Attributes] = {
        "databricks.sdk.runtime": runtime,
        "databricks.connect": connect,
        "databricks.connect.session": connect,
        "pyspark.dbutils": lambda: {"DBUtils": lambda spark=None: given["dbutils"]},
    }
    parents: dict[str, _Attributes] = {"databricks": dict, "databricks.sdk": lambda: {"__getattr__": _needs_sdk}}
    sys.meta_path[:] = [_Modules(ours), *sys.meta_path, _Modules(parents)]


class _Modules(MetaPathFinder, Loader):
    def __init__(self, modules: Mapping[str, _Attributes]) -> None:
        self._modules = modules

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name in self._modules else None

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update(self._modules[module.__name__]())


class _SessionBuilder:
    """What says where a workspace is, such as `.serverless()` and `.profile(...)`, has nothing to select here."""

    def __init__(self, spark: Callable[[], Any]) -> None:
        self._spark = spark

    def getOrCreate(self) -> Any:
        return self._spark()

    create = getOrCreate

    def remote(self, *args: object, **kwargs: object) -> Self:
        return self

    serverless = profile = sdkConfig = host = token = clusterId = userAgent = header = validateSession = remote

    def withEnvironment(self, environment: object) -> Self:
        raise unsupported("DatabricksEnv", "List the packages in the task's `environments`.")


def _needs_sdk(name: str) -> Any:
    if name.startswith("_") or name == "runtime":
        raise AttributeError(name)
    raise ImportError(f"databricks.sdk.{name} needs the databricks-sdk package, and a workspace to talk to.")
