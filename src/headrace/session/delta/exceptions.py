"""`delta.exceptions`. Our writers take turns, so only another program's commit raises one of these."""

from __future__ import annotations

from types import ModuleType

from headrace.session.exceptions import ConcurrentWriteException, DeltaConcurrentModificationException

_NEVER_RAISED = (
    *("MetadataChangedException", "ProtocolChangedException", "ConcurrentAppendException"),
    *("ConcurrentDeleteReadException", "ConcurrentDeleteDeleteException", "ConcurrentTransactionException"),
)


def exceptions_module() -> ModuleType:
    module = ModuleType("delta.exceptions")
    others = (type(name, (DeltaConcurrentModificationException,), {}) for name in _NEVER_RAISED)
    for offered in (DeltaConcurrentModificationException, ConcurrentWriteException, *others):
        setattr(module, offered.__name__, offered)
    return module
