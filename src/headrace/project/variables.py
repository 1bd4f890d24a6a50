"""Giving each of a bundle's variables its value."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path

from headrace.errors import Place, Problem, did_you_mean
from headrace.project.fields import Fields
from headrace.project.nodes import Node

_DEFINITION_KEYS = {"default", "description", "type", "lookup"}


def assign_variables(
    bundle: Node, target: Node, overrides_file: Path, given: Mapping[str, str], problems: list[Problem]
) -> Node:
    """The bundle with `variables.<name>.value` set, or `lookup` left for `Substitution` to settle."""
    declared = Fields(bundle, "bundle", problems).child("variables").node.entries
    from_call = {name: Node(value, Place("--var")) for name, value in given.items()}
    from_file = _read_overrides(overrides_file, problems)
    from_target = target.at("variables").entries
    for name, node in (from_target | from_file | from_call).items():
        if name not in declared:
            message = f"'{name}' is not declared under the bundle's `variables`.{did_you_mean(name, declared)}"
            problems.append(Problem("UNKNOWN_VARIABLE", message, node.place))
    for name, declaration in declared.items():
        definition = _as_definition(declaration, is_complex=False, declared=True)
        is_complex = definition.at("type").text == "complex"
        if name in from_target:
            override = _as_definition(from_target[name], is_complex, declared=False)
            if override.entries.keys() & {"default", "lookup"}:
                definition = Node(definition.without("default", "lookup").entries | override.entries, definition.place)
        value = from_call.get(name) or _from_environment(name) or from_file.get(name) or definition.at("default")
        if value.value is not None or value.broken or "lookup" not in definition.entries:
            definition = definition.without("lookup").put(("value",), _checked(name, value, is_complex, problems))
        bundle = bundle.put(("variables", name), definition)
    return bundle


def _as_definition(node: Node, is_complex: bool, declared: bool) -> Node:
    """A variable is written either as its value, or as a mapping with `default` or `lookup`."""
    keys = node.entries.keys()
    spelled_out = keys and keys <= _DEFINITION_KEYS and (not is_complex or "default" in keys)
    return node if spelled_out or (declared and isinstance(node.value, dict)) else Node({"default": node}, node.place)


def _from_environment(name: str) -> Node | None:
    variable = f"BUNDLE_VAR_{name}"
    return Node(os.environ[variable], Place(variable)) if variable in os.environ else None


def _checked(name: str, value: Node, is_complex: bool, problems: list[Problem]) -> Node:
    if value.broken:
        return value
    if value.value is None:
        message = f"'{name}' has no value. Pass --var {name}=..., set BUNDLE_VAR_{name}, or give it a default."
        problems.append(Problem("VARIABLE_NOT_SET", message, value.place))
    elif is_complex and value.text is not None and not value.text.startswith("${"):
        problems.append(Problem("INVALID_VALUE", f"'{name}' is complex, so it takes a mapping or a list.", value.place))
    else:
        return value
    return Node(None, value.place, broken=True)


def _read_overrides(path: Path, problems: list[Problem]) -> dict[str, Node]:
    if not path.is_file():
        return {}
    place = Place(os.path.relpath(path, path.parents[3]))
    try:
        values = json.loads(path.read_bytes(), parse_float=str)
    except ValueError as error:
        problems.append(Problem("INVALID_JSON", f"{error}.", place))
        return {}
    if not isinstance(values, dict):
        problems.append(Problem("INVALID_JSON", "The file must hold one object, of names and values.", place))
    return Node.of(values, place).entries
