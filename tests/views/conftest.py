import pytest

from headrace.plans import relations
from headrace.query.execute import collect
from headrace.views import Policy, View, plan_refresh, refresh
from tests.views.histories import bag


class Viewing:
    """A view called `v` over whatever query it is given. Every refresh is checked against its plan and its query."""

    def __init__(self, session):
        self.session = session
        self.context = session.context

    def run(self, *statements):
        for statement in statements:
            self.session.execute(statement)

    def view(self, query, name="v", policy=Policy.INCREMENTAL, **more):
        rows = relations.sql(query) if isinstance(query, str) else query._plan.to_proto(self.session.spark.client).root
        return View(("main", "default", name), rows, policy, **more)

    def refresh(self, query, name="v", policy=Policy.INCREMENTAL, **more):
        view = self.view(query, name, policy, **more)
        planned = plan_refresh(self.context, view)
        done = refresh(self.context, view, pipeline="p")
        assert (done.technique, done.reason) == (planned.technique, planned.reason), done.detail
        assert bag(collect(relations.table(view.name), self.context)) == bag(collect(view.query, self.context))
        return done

    def rows(self, query):
        return [tuple(row.values()) for row in self.session.execute(query).to_pylist()]

    def folder(self, name="v"):
        return self.context.catalog.folder(self.context.catalog.get("table", ("main", "default", name)))


@pytest.fixture
def viewing(session):
    viewing = Viewing(session)
    viewing.run(
        """CREATE TABLE t AS SELECT * FROM VALUES
           (1, 'a', 10), (1, 'a', 10), (2, 'a', 20), (3, 'b', 30), (4, NULL, 40), (5, 'c', NULL) AS x(id, g, n)"""
    )
    return viewing
