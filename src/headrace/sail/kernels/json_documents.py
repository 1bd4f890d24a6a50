"""`from_json` where Sail would get a double wrong in its last digit, or pass over a value of the wrong type."""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

from headrace.plans.arrow_strings import bytes_of


def parsed_documents(documents: pa.Array, *, kind: pa.DataType) -> pa.Array:
    """Each is one value of standard JSON. All are NULL if Arrow objects to any, as it does to a wrong type or a map."""
    from pyarrow import json

    data, _ = bytes_of(pc.binary_join_element_wise('{"value":', documents.fill_null("null"), "}", ""))
    try:
        table = json.read_json(
            pa.BufferReader(pa.py_buffer(data)),
            json.ReadOptions(use_threads=False, block_size=len(data) + 1),
            json.ParseOptions(pa.schema({"value": kind}), newlines_in_values=True, unexpected_field_behavior="ignore"),
        )
    except pa.ArrowException:
        return pa.nulls(len(documents), kind)
    return table["value"].combine_chunks() if len(table) == len(documents) else pa.nulls(len(documents), kind)
