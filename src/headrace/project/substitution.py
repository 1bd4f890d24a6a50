"""Settling `${...}`: dotted paths into the merged bundle."""

from __future__ import annotations

import re
from dataclasses import replace

from headrace.errors import Place, Problem, did_you_mean
from headrace.project.nodes import Node

_SUBSTITUTION = re.compile(r"\$\{([A-Za-z_][\w-]*(?:\.[\w-]+|\[\d+\])*)\}")
_STEP = re.compile(r"[\w-]+")
# Other `${...}` text, such as `${HOME}` in a build command, belongs to whoever reads it later.
_ROOTS = {"var", "variables", "bundle", "workspace", "resources", "artifacts", "presets", "run_as", "sync"}
# Older templates put `/Workspace` in front of paths that now include it.
_DOUBLED_PREFIX = re.compile(r"/Workspace/?(?=\$\{workspace\.(?:root|file|artifact)_path\})")


class Substitution:
    """Resolves values against one bundle. What cannot be resolved is reported once, and comes back broken."""

    def __init__(self, bundle: Node, problems: list[Problem]) -> None:
        self._bundle = bundle
        self._problems = problems
        self._resolved: dict[tuple[str, ...], Node] = {}
        self._resolving: list[tuple[str, ...]] = []

    def resolve(self, node: Node) -> Node:
        if isinstance(node.value, dict):
            return replace(node, value={key: self.resolve(child) for key, child in node.value.items()})
        if isinstance(node.value, list):
            return replace(node, value=[self.resolve(child) for child in node.value])
        if node.value is None or "${" not in node.value:
            return node
        text = _DOUBLED_PREFIX.sub("", node.value)
        if (whole := _SUBSTITUTION.fullmatch(text)) and (found := self._look_up(whole[1], node.place)):
            return replace(found, place=node.place)
        broken = False

        def paste(match: re.Match[str]) -> str:
            nonlocal broken
            found = self._look_up(match[1], node.place)
            if found is None:
                return match[0]
            if isinstance(found.value, dict | list):
                found = self._fail(
                    "INVALID_SUBSTITUTION", f"{match[0]} is complex: it cannot be part of a text.", node.place
                )
            broken = broken or found.broken
            return found.text or ""

        return Node(_SUBSTITUTION.sub(paste, text), node.place, broken)

    def _look_up(self, spelled: str, place: Place) -> Node | None:
        path = tuple(_STEP.findall(spelled))
        if path[0] not in _ROOTS:
            if len(path) > 1 and (hint := did_you_mean(path[0], _ROOTS)):
                return self._fail("UNKNOWN_SUBSTITUTION", f"${{{spelled}}} starts with an unknown name.{hint}", place)
            return None
        if path[0] == "var" and len(path) > 1:
            path = ("variables", path[1], "value", *path[2:])
        if path in self._resolving:
            return self._fail("SUBSTITUTION_CYCLE", f"${{{spelled}}} depends on itself.", place)
        if path not in self._resolved:
            self._resolving.append(path)
            found = self._walk(path, spelled, place)
            self._resolving.pop()
            if found.broken:
                return found
            self._resolved[path] = found
        return self._resolved[path]

    def _walk(self, path: tuple[str, ...], spelled: str, place: Place) -> Node:
        node = self._bundle
        for depth, step in enumerate(path):
            if node.text is not None:
                node = self.resolve(node)
            if node.broken:
                return node
            if depth == 2 and path[0] == "variables" and "lookup" in node.entries:
                node = self._find_by_name(self.resolve(node.at("lookup")))
            elif step in node.entries:
                node = node.entries[step]
            elif step.isdecimal() and int(step) < len(node.items):
                node = node.items[int(step)]
            else:
                name = path[1] if path[0] == "variables" and depth == 0 and len(path) > 1 else step
                message = f"${{{spelled}}} is not defined: there is no '{name}'.{did_you_mean(name, node.entries)}"
                return self._fail("UNKNOWN_SUBSTITUTION", message, place)
        return self.resolve(node)

    def _find_by_name(self, lookup: Node) -> Node:
        """Jobs and pipelines are found in the bundle. Other objects have no id here, and go by their name."""
        if len(lookup.entries) != 1:
            return self._fail(
                "INVALID_VALUE", "`lookup` takes one kind and a name, as in `job: nightly`.", lookup.place
            )
        [(kind, name)] = lookup.entries.items()
        if kind not in ("job", "pipeline"):
            return name
        resources = self._bundle.at("resources", f"{kind}s").entries.values()
        matches = [resource.at("id") for resource in resources if self.resolve(resource.at("name")).text == name.text]
        return matches[0] if len(matches) == 1 else name

    def _fail(self, name: str, message: str, place: Place) -> Node:
        self._problems.append(Problem(name, message, place))
        return Node(None, place, broken=True)
