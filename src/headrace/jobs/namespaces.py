"""Creating the catalogs, schemas and volumes that the project names, as deploying would."""

from __future__ import annotations

from sqlalchemy import Engine

from headrace.project.model import Namespace, Project

_ALWAYS_THERE = ("main", "default")


def create_namespaces(project: Project, database: Engine) -> None:
    targets = [Namespace((found.pipeline.catalog, found.pipeline.schema)) for found in project.pipelines.values()]
    named = sorted([*project.namespaces, *project.settings.namespaces, *targets], key=lambda one: len(one.parts))
    if wanted := [namespace for namespace in named if namespace.parts != _ALWAYS_THERE]:
        from headrace.lake.catalog import Catalog  # slow to import

        catalog = Catalog(project.settings.home, database)
        for namespace in wanted:
            catalog.ensure(namespace.parts, namespace.comment)
