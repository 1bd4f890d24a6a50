"""The one place where the client's gRPC calls are caught. None goes on to the channel."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import Future
from typing import Any

import grpc
from pyspark.sql.connect import proto

from headrace.errors import unsupported
from headrace.session.exceptions import as_spark_errors
from headrace.session.service import Service


class Interceptor(
    grpc.UnaryUnaryClientInterceptor, grpc.UnaryStreamClientInterceptor, grpc.StreamUnaryClientInterceptor
):
    def __init__(self, service: Service) -> None:
        self._service = service

    def intercept_unary_unary(self, continuation: Any, client_call_details: Any, request: Any) -> Any:
        answered: Future[Any] = Future()
        with as_spark_errors():
            session_id = request.session_id
            response = self._service.answer(client_call_details.method.rpartition("/")[2], request)
        answered.set_result(_addressed(response, session_id))
        return answered

    def intercept_unary_stream(self, continuation: Any, client_call_details: Any, request: Any) -> Any:
        return self._responses(request)

    def intercept_stream_unary(self, continuation: Any, client_call_details: Any, request_iterator: Any) -> Any:
        with as_spark_errors():
            raise unsupported("adding artifacts to a session", "List the library in the task's environment.")

    def _responses(self, request: proto.ExecutePlanRequest) -> Iterator[proto.ExecutePlanResponse]:
        with as_spark_errors():
            for response in self._service.execute(request):
                yield _addressed(response, request.session_id)


def _addressed(response: Any, session_id: str) -> Any:
    response.session_id = session_id
    response.ClearField("server_side_session_id")
    return response
