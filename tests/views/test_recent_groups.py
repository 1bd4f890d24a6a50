"""An aggregate of many groups stores the groups that changed, and leaves the others' files alone."""

from headrace.lake.snapshot import find_snapshot
from headrace.views import Technique, deltas
from headrace.views.record import read_record


def test_groups_come_change_go_and_come_back(viewing, monkeypatch):
    def refreshed(*statements):
        viewing.run(*statements)
        technique = viewing.refresh("SELECT k, sum(n) AS total, max(n) AS top FROM big GROUP BY k", "most").technique
        viewing.refresh("SELECT k, sum(n) AS total FROM big GROUP BY k")
        state = read_record(find_snapshot(viewing.folder())).state
        return technique, state["operator_0"], sum(rows for _, rows in state.get("operator_0.recent", {}).values())

    monkeypatch.setattr(deltas, "_FEW_GROUPS", 10)
    viewing.run("CREATE TABLE big (k LONG, n LONG) TBLPROPERTIES (delta.enableChangeDataFeed = true)")
    _, first, _ = refreshed("INSERT INTO big SELECT nullif(id, 0), id FROM range(40)")

    assert refreshed("INSERT INTO big VALUES (1, 5), (NULL, 5), (50, 5)") == (Technique.GROUP_AGGREGATE, first, 3)
    assert refreshed("DELETE FROM big WHERE k = 2 OR k IS NULL") == (Technique.GENERIC_AGGREGATE, first, 4)
    assert refreshed("INSERT INTO big VALUES (2, 7)") == (Technique.GROUP_AGGREGATE, first, 4)
    _, folded, recent = refreshed("INSERT INTO big VALUES (3, 1), (4, 1)")
    assert (sum(rows for _, rows in folded.values()), recent) == (40, 0)
