"""Calls of the Arrow UDFs in `kernels`."""

from __future__ import annotations

import hashlib
import sys
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from pyspark import cloudpickle
from pyspark.sql import types as t
from pyspark.sql.connect import proto
from pyspark.sql.connect.types import pyspark_types_to_proto_types
from pyspark.sql.pandas.types import to_arrow_type
from pyspark.util import PythonEvalType

from headrace.analyzer import naming
from headrace.analyzer.plan.expressions import CAN_FAIL, NONDETERMINISTIC, PYTHON, Expr, PythonFunction, Value, as_expr
from headrace.plans import arrow_strings, avro
from headrace.plans.types import relaxed
from headrace.sail import kernels
from headrace.sail.kernels.columns import run


def kernel(
    function: Callable[..., Any], returns: t.DataType, /, *args: Value, is_random: bool = False, **constants: Any
) -> Expr:
    """It needs at least one argument. The `constants` must be hashable, and reach the function as keywords."""
    message = _message(function, relaxed(returns), is_random, tuple(constants.items()))
    own = CAN_FAIL | PYTHON | NONDETERMINISTIC * is_random
    return Expr("python", tuple(map(as_expr, args)), PythonFunction(message, (None,) * len(args)), returns, True, own)


@lru_cache(maxsize=256)
def _message(
    function: Callable[..., Any], returns: t.DataType, is_random: bool, constants: tuple[tuple[str, Any], ...]
) -> proto.CommonInlineUserDefinedFunction:
    pickling: Any = cloudpickle
    for module in (kernels, naming, avro, arrow_strings):  # Kernels use helpers from the last three.
        pickling.register_pickle_by_value(module)
    command = pickling.dumps((partial(run, function, to_arrow_type(returns, timezone="UTC"), dict(constants)), returns))
    python = proto.PythonUDF(
        output_type=pyspark_types_to_proto_types(returns),
        eval_type=PythonEvalType.SQL_SCALAR_ARROW_UDF,
        command=command,
        python_ver="{}.{}".format(*sys.version_info),
    )
    name = f"{function.__name__}_{hashlib.sha256(command).hexdigest()[:8]}"
    return proto.CommonInlineUserDefinedFunction(function_name=name, deterministic=not is_random, python_udf=python)
