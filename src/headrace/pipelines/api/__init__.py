"""What `import dlt` and `from pyspark import pipelines` give. Both have every name, and the calls only register."""

from headrace.pipelines.api.changes import create_auto_cdc_flow, create_auto_cdc_from_snapshot_flow
from headrace.pipelines.api.datasets import (
    create_streaming_table,
    create_table,
    materialized_view,
    read,
    read_stream,
    table,
    temporary_view,
)
from headrace.pipelines.api.expectations import (
    expect,
    expect_all,
    expect_all_or_drop,
    expect_all_or_fail,
    expect_or_drop,
    expect_or_fail,
)
from headrace.pipelines.api.flows import (
    append_flow,
    create_sink,
    foreach_batch_sink,
    on_event_hook,
    replace_flow,
    update_flow,
)

view = create_view = temporary_view
readStream = read_stream
create_target_table = create_streaming_live_table = create_streaming_table
apply_changes = create_auto_cdc_flow
apply_changes_from_snapshot = create_auto_cdc_from_snapshot_flow

__all__ = [
    "append_flow",
    "apply_changes",
    "apply_changes_from_snapshot",
    "create_auto_cdc_flow",
    "create_auto_cdc_from_snapshot_flow",
    "create_sink",
    "create_streaming_live_table",
    "create_streaming_table",
    "create_table",
    "create_target_table",
    "create_view",
    "expect",
    "expect_all",
    "expect_all_or_drop",
    "expect_all_or_fail",
    "expect_or_drop",
    "expect_or_fail",
    "foreach_batch_sink",
    "materialized_view",
    "on_event_hook",
    "read",
    "readStream",
    "read_stream",
    "replace_flow",
    "table",
    "temporary_view",
    "update_flow",
    "view",
]
