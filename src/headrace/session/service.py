"""Our answers to Spark Connect's requests."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from pyspark.sql.connect import proto
from pyspark.sql.connect.proto import ExecutePlanResponse, Relation
from pyspark.sql.connect.types import pyspark_types_to_proto_types
from pyspark.sql.types import StructType

from headrace.errors import unsupported
from headrace.plans import walk
from headrace.plans.types import declared_schema, parse_type_or_schema
from headrace.query.binding import bind
from headrace.query.context import QueryContext
from headrace.query.execute import collect, prepare, schema_of
from headrace.query.resolve import Resolver
from headrace.session.cache import CACHE_REQUESTS, answer_cache, observed_metrics
from headrace.session.catalog_api import answer_catalog
from headrace.session.commands import COMMANDS
from headrace.session.conf import answer_config
from headrace.session.semantics import semantic_digest


class Service:
    def __init__(self, context: QueryContext) -> None:
        self.context = context
        #: Those that keep something of their own between requests, by the name of their field.
        self.commands: dict[str, Callable[[proto.Command], ExecutePlanResponse]] = {}

    def execute(self, request: proto.ExecutePlanRequest) -> Iterator[ExecutePlanResponse]:
        plan, context = request.plan, self.context
        yield from observed_metrics(plan, context)
        if plan.HasField("command"):
            kind = plan.command.WhichOneof("command_type") or ""
            if kind in self.commands:
                yield self.commands[kind](plan.command)
                return
            if kind not in COMMANDS:
                raise unsupported(f"the Spark Connect command {kind}")
            yield COMMANDS[kind](plan.command, context) or ExecutePlanResponse()
        elif plan.root.HasField("catalog"):
            if plan.root.catalog.HasField("clear_cache"):
                context.caches.frames.clear()
            yield from self._local_rows(answer_catalog(plan.root.catalog, context))
        else:
            yield from context.engine.stream(prepare(plan.root, context), request)

    def answer(self, method: str, request: Any) -> Any:
        match method:
            case "Config":
                return answer_config(request.operation, self.context.settings)
            case "AnalyzePlan":
                return self._analyze(request)
            case "Interrupt" | "GetStatus":
                return self.context.engine.forward(method, request)
            case "ExecutePlan":  # The client lets go of a checkpoint, which a view may still read.
                return ExecutePlanResponse()
            case "ReleaseSession":
                return proto.ReleaseSessionResponse()
        raise unsupported(f"the Spark Connect call {method}")

    def _analyze(self, request: proto.AnalyzePlanRequest) -> Any:
        context, response = self.context, proto.AnalyzePlanResponse()
        match kind := request.WhichOneof("analyze"):
            case "schema":
                response.schema.schema.CopyFrom(
                    pyspark_types_to_proto_types(schema_of(request.schema.plan.root, context))
                )
            case "ddl_parse" if "collate" in request.ddl_parse.ddl_string.lower():  # Sail knows no collations.
                parsed = parse_type_or_schema(request.ddl_parse.ddl_string)
                response.ddl_parse.parsed.CopyFrom(pyspark_types_to_proto_types(parsed))
            case "is_streaming":
                response.is_streaming.is_streaming = walk.is_streaming(bind(request.is_streaming.plan.root, context))
            case "is_local":
                response.is_local.is_local = request.is_local.plan.root.HasField("local_relation")
            case "same_semantics" if context.engine.is_embedded:
                one, other = (semantic_digest(rows, context) for rows in walk.inputs(request))
                response.same_semantics.result = one == other
            case "semantic_hash" if context.engine.is_embedded:
                digest = semantic_digest(request.semantic_hash.plan.root, context)
                response.semantic_hash.result = int.from_bytes(digest[:4], signed=True)
            case _ if kind in CACHE_REQUESTS:
                return answer_cache(request, context)
            case _:
                resolver = Resolver(shape_only=kind == "tree_string")
                for relation in walk.inputs(request):
                    relation.CopyFrom(context.engine.shipped(prepare(relation, context, resolver)))
                return context.engine.forward("AnalyzePlan", request)
        return response

    def _local_rows(self, rows: Relation) -> Iterator[ExecutePlanResponse]:
        local = rows.local_relation
        schema = pyspark_types_to_proto_types(declared_schema(local.schema) or StructType())
        batch = ExecutePlanResponse.ArrowBatch(row_count=collect(rows, self.context).num_rows, data=local.data)
        yield ExecutePlanResponse(schema=schema, arrow_batch=batch)
