"""Spark's `kafka.*` options as settings of the client library, which is an extra."""

from __future__ import annotations

import logging
import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

from headrace.errors import HeadraceError, unsupported
from headrace.query.context import QueryContext

_PREFIX = "kafka."
#: The Java client's names for what librdkafka calls otherwise.
_RENAMED = {"max.request.size": "message.max.bytes", "request.timeout.ms": "socket.timeout.ms"}
#: The Java client's tuning, which changes no result.
_TUNING = ("max.poll.records", "buffer.memory", "max.block.ms", "receive.buffer.bytes", "send.buffer.bytes")
_OURS = ("auto.offset.reset", "enable.auto.commit", "transactional.id")
_WAIT = "default.api.timeout.ms"
_log = logging.getLogger(__name__)
_log.addHandler(logging.NullHandler())
_log.propagate = False


class Connection:
    """Connects to nothing itself."""

    def __init__(self, context: QueryContext, options: Mapping[str, str]) -> None:
        #: With the seconds to wait for the brokers' answer.
        self.settings, self.seconds = _settings(context, options)
        self.settings["error_cb"] = self._note
        self._cause = ""

    @contextmanager
    def errors(self, client: Callable[[], Any] = lambda: None) -> Iterator[None]:
        """A call that only timed out is explained by what `client` has reported meanwhile."""
        from confluent_kafka import KafkaError, KafkaException

        try:
            yield
        except KafkaException as raised:
            error = raised.args[0]
            if error.code() == KafkaError._INVALID_ARG:
                raise invalid(f"{error.str()}.") from None
            if (reporting := client()) is not None:
                reporting.poll(0.01)
            message = f"Kafka at {self.settings['bootstrap.servers']}: {error.str()}. {self._cause}"
            raise HeadraceError("KAFKA_ERROR", message.rstrip()) from None

    def _note(self, error: Any) -> None:
        if error.name() != "_ALL_BROKERS_DOWN":
            self._cause = error.str()


def _settings(context: QueryContext, options: Mapping[str, str]) -> tuple[dict[str, Any], float]:
    if context.authority is not None:
        raise HeadraceError("PERMISSION_DENIED", f"{context.authority} may not connect to Kafka: only its owner may.")
    if find_spec("confluent_kafka") is None:
        raise HeadraceError("KAFKA_CLIENT_MISSING", "Kafka needs an extra. Install `headrace[kafka]`.")
    given = {key.lower()[len(_PREFIX) :]: value for key, value in options.items() if key.lower().startswith(_PREFIX)}
    if not given.get("bootstrap.servers"):
        raise invalid("The option kafka.bootstrap.servers is required.")
    if ours := next((key for key in given if key in _OURS or key.endswith(("serializer", "deserializer"))), None):
        raise invalid(f"The option kafka.{ours} cannot be set: the stream decides that itself.")
    if store := next((key for key in given if key.startswith(("ssl.truststore", "ssl.keystore"))), None):
        advice = "Give PEM files as kafka.ssl.ca.location, kafka.ssl.certificate.location and kafka.ssl.key.location."
        raise unsupported(f"Java key stores (kafka.{store})", advice)
    if library := next((key for key in given if key in ("plugin.library.paths", "sasl.kerberos.kinit.cmd")), None):
        raise unsupported(f"the option kafka.{library}")
    if not (wait := given.pop(_WAIT, "60000")).isdecimal():
        raise invalid(f"The option kafka.{_WAIT} is a number of milliseconds, not '{wait}'.")
    login = _login(given.pop("sasl.jaas.config")) if "sasl.jaas.config" in given else {}
    settings = {_RENAMED.get(key, key): value for key, value in given.items() if key not in _TUNING}
    return {"enable.metrics.push": False, **settings, **login, "logger": _log}, int(wait) / 1000


def invalid(message: str) -> HeadraceError:
    return HeadraceError("KAFKA_INVALID_OPTION", message)


def _login(jaas: str) -> dict[str, str]:
    """The messages never quote the option, which holds a password."""
    try:
        module, *words = shlex.split(jaas.strip().removesuffix(";"))
        values = dict(word.split("=", 1) for word in words if "=" in word)
        if module.endswith(("PlainLoginModule", "ScramLoginModule")):
            return {"sasl.username": values["username"], "sasl.password": values["password"]}
    except (ValueError, KeyError):
        raise invalid('kafka.sasl.jaas.config must be: module required username="..." password="...";') from None
    raise unsupported("a Kafka login other than PLAIN and SCRAM")
