"""A resolved pipeline: its tables and sinks in an order of running, each with its flows."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from pyspark.sql.types import StructType

from headrace.lake.definition import Definition
from headrace.lake.entries import Entry
from headrace.lake.snapshot import Snapshot
from headrace.pipelines.declarations import Dataset, Flow, Role
from headrace.pipelines.queries import Built
from headrace.plans.names import Name


@dataclass
class ResolvedFlow:
    name: Name
    flow: Flow
    built: Built
    is_streaming: bool
    #: Of its query. None for a function of snapshots that has no next one.
    schema: StructType | None

    @property
    def dotted(self) -> str:
        return ".".join(self.name)


@dataclass
class Node:
    dataset: Dataset
    #: Never TABLE.
    role: Role
    #: In the catalog.
    stored_name: Name
    #: As the update found them.
    entry: Entry | None = None
    snapshot: Snapshot | None = None
    #: The update runs it, and does so from nothing.
    is_selected: bool = True
    is_reset: bool = False
    flows: list[ResolvedFlow] = field(default_factory=list)
    #: The tables that must be updated first.
    inputs: set[Name] = field(default_factory=set)
    #: As it is to be. None for a sink or a view.
    definition: Definition | None = None
    #: Under it, each flow has a folder.
    checkpoints: Path = Path()

    @property
    def name(self) -> Name:
        return self.dataset.name

    @property
    def dotted(self) -> str:
        return self.dataset.dotted

    @property
    def conf(self) -> dict[str, str]:
        return {key: value for flow in self.flows for key, value in flow.built.conf.items()}


@dataclass
class Graph:
    #: Tables and sinks. Each comes after its inputs.
    nodes: list[Node]
    #: Those to publish in the catalog.
    views: list[Node]
