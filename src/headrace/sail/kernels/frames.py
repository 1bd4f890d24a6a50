"""Aggregates of doubles over a window's frames, each of which comes as a list."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def of_frames(*lists: pa.Array, name: str) -> pa.Array:
    """The lists hold no NULL. With two of them, a row's are of one length."""
    frames, count = pc.list_parent_indices(lists[0]).to_numpy(), len(lists[0])
    values = [pc.list_flatten(each).cast(pa.float64()).to_numpy() for each in lists]

    def total(addends: Any) -> Any:
        return np.bincount(frames, addends, count)

    if name == "sum":
        return pa.array(total(values[0]), pa.float64())
    sizes = total(None)
    with np.errstate(all="ignore"):
        first, last = (each - (total(each) / sizes)[frames] for each in (values[0], values[-1]))
        if name == "corr":
            divisor = np.sqrt(total(first * first) * total(last * last))
        else:
            divisor = np.maximum(sizes - name.endswith("_samp"), 0)
        result = total(first * last) / divisor
    return pa.array(np.sqrt(result) if name.startswith("stddev") else result, pa.float64(), mask=divisor == 0)
