"""AUTO CDC in plain Python. An event is a dict of id, seq, op (U, D or T) and the values `tier` and `city`."""

VALUES = ("tier", "city")


def expected(events, scd_type, *, tracked=VALUES, ignores_nulls=()):
    """Rows of id, the values and, for type 2, the period."""
    cut = max((event["seq"] for event in events if event["op"] == "T"), default=-1)
    current, closed = {}, []
    for event in sorted((event for event in events if event["seq"] > cut), key=lambda event: event["seq"]):
        old = current.pop(event["id"], None)
        new = None
        if event["op"] == "U":
            keeps = [name for name in ignores_nulls if old and event[name] is None]
            new = event | {name: old[name] for name in keeps} | {"start": event["seq"], "end": None}
            current[event["id"]] = new
        if old and new and all(old[name] == new[name] for name in tracked):
            new["start"] = old["start"]
        elif old:
            closed.append(old | {"end": event["seq"]})
    if scd_type == 1:
        return [[row["id"], *(row[name] for name in VALUES)] for row in current.values()]
    return [[row[name] for name in ("id", *VALUES, "start", "end")] for row in (*closed, *current.values())]
