"""`dbutils.secrets`. The task's supervisor redacts the values from whatever the task reports."""

from __future__ import annotations

import builtins
from collections.abc import Mapping
from typing import NamedTuple

from headrace.errors import HeadraceError, did_you_mean

_NEXT_STEP = "Add it under `secrets` in headrace.yml, and set its environment variable."


class SecretScope(NamedTuple):
    name: str

    def getName(self) -> str:
        return self.name


class SecretMetadata(NamedTuple):
    key: str


class Secrets:
    def __init__(self, scopes: Mapping[str, Mapping[str, str]]) -> None:
        self._scopes = scopes

    def get(self, scope: str, key: str) -> str:
        """Names ignore case."""
        values = self._find(scope) or {}
        for name, value in values.items():
            if name.lower() == key.lower():
                return value
        hint = did_you_mean(key, values) or f" {_NEXT_STEP}"
        raise HeadraceError("SECRET_NOT_FOUND", f"Secret does not exist with scope: {scope} and key: {key}.{hint}")

    def getBytes(self, scope: str, key: str) -> bytes:
        return self.get(scope, key).encode()

    def list(self, scope: str) -> builtins.list[SecretMetadata]:
        values = self._find(scope)
        if values is None:
            hint = did_you_mean(scope, self._scopes) or f" {_NEXT_STEP}"
            raise HeadraceError("SECRET_NOT_FOUND", f"Scope {scope} does not exist.{hint}")
        return [SecretMetadata(key) for key in sorted(values)]

    def listScopes(self) -> builtins.list[SecretScope]:
        return [SecretScope(name) for name in sorted(self._scopes)]

    def _find(self, scope: str) -> Mapping[str, str] | None:
        return next((values for name, values in self._scopes.items() if name.lower() == scope.lower()), None)
