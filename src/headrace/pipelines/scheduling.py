"""Running a graph's nodes, each as soon as its inputs are done."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from headrace.pipelines.graph import Node
from headrace.plans.names import Name

_MOST_AT_ONCE = min(max(os.cpu_count() or 1, 4), 16)


def run_in_order(nodes: Sequence[Node], run: Callable[[Node], bool], skip: Callable[[Node], None]) -> None:
    """`run` tells whether the node succeeded. Whatever is downstream of one that did not is skipped."""
    waiting, running = list(nodes), dict[Future[bool], Node]()
    unfinished, failed = {node.name for node in nodes}, set[Name]()
    with ThreadPoolExecutor(_MOST_AT_ONCE) as pool:
        while waiting or running:
            for node in list(waiting):
                if node.inputs & failed:
                    waiting.remove(node)
                    failed.add(node.name)
                    skip(node)
                elif not node.inputs & unfinished and _has_room(node, list(running.values())):
                    waiting.remove(node)
                    running[pool.submit(run, node)] = node
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                node = running.pop(future)
                if future.result():
                    unfinished.remove(node.name)
                else:
                    failed.add(node.name)


def _has_room(node: Node, running: list[Node]) -> bool:
    """The engine's settings are the session's, so a table with its own runs alone."""
    is_shared = not any(key.startswith("spark.") for other in (node, *running) for key in other.conf)
    return not running or (is_shared and len(running) < _MOST_AT_ONCE)
