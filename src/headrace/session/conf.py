"""`spark.conf`."""

from __future__ import annotations

from pyspark.sql.connect import proto

from headrace.errors import HeadraceError
from headrace.query.settings import Settings


def answer_config(operation: proto.ConfigRequest.Operation, settings: Settings) -> proto.ConfigResponse:
    pairs: dict[str, str | None] = {}
    match operation.WhichOneof("op_type"):
        case "set":
            settings.update({pair.key: pair.value for pair in operation.set.pairs})
        case "unset":
            for key in operation.unset.keys:
                settings.unset(key)
        case "get":
            pairs = {key: _required(settings, key) for key in operation.get.keys}
        case "get_option":
            pairs = {key: settings.get(key) for key in operation.get_option.keys}
        case "get_with_default":
            for pair in operation.get_with_default.pairs:
                value = settings.get(pair.key)
                pairs[pair.key] = pair.value if value is None and pair.HasField("value") else value
        case "get_all":
            prefix = operation.get_all.prefix
            pairs = {key.removeprefix(prefix): value for key, value in settings.all().items() if key.startswith(prefix)}
        case "is_modifiable":
            pairs = dict.fromkeys(operation.is_modifiable.keys, "true")
    return proto.ConfigResponse(pairs=[proto.KeyValue(key=key, value=value) for key, value in pairs.items()])


def _required(settings: Settings, key: str) -> str:
    value = settings.get(key)
    if value is None:
        raise HeadraceError("SQL_CONF_NOT_FOUND", f'The SQL config "{key}" cannot be found.', {"sqlConf": f'"{key}"'})
    return value
