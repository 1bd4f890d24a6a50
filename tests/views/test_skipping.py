"""A refresh opens only the files of its sources, and of the view, that the change can concern."""

from headrace.lake.snapshot import Snapshot
from headrace.query import scans
from headrace.views import Policy, refresh, workbench


def test_files_that_no_changed_key_is_in_stay_unopened(viewing, monkeypatch):
    viewing.run("CREATE TABLE days PARTITIONED BY (day) AS SELECT id, id DIV 25 AS day FROM range(1000)")
    viewing.run("CREATE TABLE picks AS SELECT id FROM range(0, 1000, 10)")
    query = "SELECT days.id, day FROM days JOIN picks ON days.id = picks.id"
    viewing.refresh(query)
    for key in (2001, 2002):
        viewing.run(f"INSERT INTO days VALUES ({key}, 20)", f"INSERT INTO picks VALUES ({key})")
        viewing.refresh(query)
    viewing.run("DELETE FROM picks WHERE id = 250")
    before = set(Snapshot(viewing.folder()).files)
    opened, present = {}, scans.present

    def noting(table, files):
        opened.setdefault(table, set()).update(files := list(files))
        return present(table, files)

    monkeypatch.setattr(scans, "present", noting)
    monkeypatch.setattr(workbench, "_FEW_BYTES", 0)
    refresh(viewing.context, viewing.view(query, policy=Policy.INCREMENTAL_STRICT), pipeline="p")
    assert (len(opened[viewing.folder("days")]), len(opened[viewing.folder()] & before)) == (1, 1)
    assert viewing.rows("SELECT count(*), count_if(id = 250) FROM v") == [(101, 0)]
