"""Notifications, from a run of the command to servers on loopback."""

import json
import signal
import sqlite3
import ssl
from contextlib import closing

import pytest
import trustme
from aiosmtpd.smtp import AuthResult

from tests.jobs.listeners import http_endpoint, smtp_server
from tests.scenarios.sandbox import Sandbox, wait_until

MARKUP = "<!channel> *bold* [a](b) <b>&"
HOOK = [{"id": "hook"}]
OPS = ["ops@example.test"]
PASSING = {"task_key": "t", "spark_python_task": {"python_file": "pass.py"}}
FAILING = {"task_key": "t", "spark_python_task": {"python_file": "fail.py"}}


@pytest.fixture
def endpoint():
    with http_endpoint() as found:
        yield found


@pytest.fixture
def sandbox(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    sandbox = Sandbox(tmp_path)
    sandbox.write({"pass.py": "", "fail.py": f"raise ValueError({MARKUP + ' hunter2 é'!r})"})
    return sandbox


def define(sandbox, notifications, pipelines=None, **job):
    bundle = {"bundle": {"name": "b"}, "resources": {"jobs": {"j": job}, "pipelines": pipelines or {}}}
    settings = {"notifications": {"wait_seconds": 60, **notifications}, "secrets": {"scope": {"key": "hunter2"}}}
    sandbox.write({"databricks.yml": json.dumps(bundle), "headrace.yml": json.dumps(settings)})


def hook(endpoint, **more):
    return {"destinations": {"hook": {"type": "webhook", "url": f"{endpoint.url}/hook", **more}}}


def mail(mailbox, security="none", **more):
    return {
        "smtp": {"host": "127.0.0.1", "port": mailbox.port, "from": "hr@example.test", "security": security, **more}
    }


def events(endpoint):
    return [body["event_type"].removeprefix("jobs.") for body in endpoint.bodies("/hook")]


def statuses(run):
    return [news["status"] for news in run["notifications"]]


def alter_outbox(sandbox, statement):
    with closing(sqlite3.connect(sandbox.home / "state.db")) as database, database:
        database.execute(statement)


def test_a_webhook_has_databricks_shape_and_comes_in_order(sandbox, endpoint):
    task = PASSING | {"webhook_notifications": {"on_success": HOOK}}
    told = {"on_start": HOOK, "on_success": HOOK, "on_failure": HOOK}
    define(sandbox, hook(endpoint, user="u", password="p"), name="Nightly", tasks=[task], webhook_notifications=told)
    run = sandbox.run("run j -o json").json
    started, of_task, ended = endpoint.bodies("/hook")
    common = {"workspace_id": started["workspace_id"], "job": {"job_id": started["job"]["job_id"], "name": "Nightly"}}
    assert started == {"event_type": "jobs.on_start", "run": {"run_id": 1}, **common}
    assert ended == {"event_type": "jobs.on_success", "run": {"run_id": 1}, **common}
    assert of_task["task"] == {"task_key": "t"}
    assert of_task["run"] == {"run_id": run["tasks"]["t"]["task_run_id"], "parent_run_id": 1}
    assert endpoint.requests[0][1]["Authorization"] == "Basic dTpw"
    assert statuses(run) == ["SENT"] * 3


def test_whoever_closes_a_killed_run_sends_its_failure_once(sandbox, endpoint):
    told = {"webhook_notifications": {"on_failure": HOOK}}
    nested = {"task_key": "one", "spark_python_task": {"python_file": "hold.py"}, **told}
    tasks = [{"task_key": "each", "for_each_task": {"inputs": "[1]", "task": nested}}]
    define(sandbox, hook(endpoint), tasks=tasks, **told)
    sandbox.write({"hold.py": "import time\nprint('holding')\ntime.sleep(600)"})
    started = sandbox.start("run j")
    wait_until(lambda: "holding" in started.output_so_far())
    started.send_signal(signal.SIGKILL)
    started.wait()
    sandbox.run("runs")
    assert statuses(sandbox.run("runs 1 -o json").json) == ["SENT"] * 2
    assert [body.get("task") for body in endpoint.bodies("/hook")] == [None, {"task_key": "one"}]


def test_names_and_errors_stay_text_in_chat_and_paging(sandbox, endpoint):
    destinations = {kind: {"type": kind, "url": f"{endpoint.url}/{kind}"} for kind in ("slack", "teams", "pagerduty")}
    destinations["pagerduty"]["integration_key"] = "k" * 32
    told = {"on_failure": [{"id": kind} for kind in destinations], "on_success": [{"id": "pagerduty"}]}
    define(sandbox, {"destinations": destinations}, name=MARKUP, tasks=[FAILING], webhook_notifications=told)
    sandbox.run("run j", 1)
    headline = f"Job {MARKUP} ended FAILED (run 1)"
    error = f"Task 't' ended FAILED: ValueError: {MARKUP} [REDACTED] é"

    [slack] = endpoint.bodies("/slack")
    assert slack["text"].startswith("Job &lt;!channel&gt;") and slack["mrkdwn"] is False
    assert [(block["text"]["type"], block["text"]["text"]) for block in slack["blocks"][:2]] == [
        ("plain_text", headline),
        ("plain_text", error),
    ]
    [teams] = endpoint.bodies("/teams")
    blocks = teams["attachments"][0]["content"]["body"]
    assert [block["inlines"] for block in blocks[:2]] == [
        [{"type": "TextRun", "text": text}] for text in (headline, error)
    ]

    sandbox.write({"fail.py": ""})
    sandbox.run("repair")
    opened, resolved = endpoint.bodies("/pagerduty")
    assert (opened["event_action"], opened["routing_key"], opened["payload"]["summary"]) == (
        "trigger",
        "k" * 32,
        headline,
    )
    assert (resolved["event_action"], resolved["dedup_key"]) == ("resolve", opened["dedup_key"])
    stored = b"".join(file.read_bytes() for file in sandbox.home.glob("state.db*"))
    assert not any(secret.encode() in stored for secret in (endpoint.url, "k" * 32, "hunter2"))


def test_a_mail_keeps_a_name_out_of_its_headers(sandbox):
    name = "Nächtlich\nBcc: other@example.test =?utf-8?q?=0A?="
    recipients = [*OPS, "unknown@example.test", "a@example.test\nBcc: b@example.test"]
    with smtp_server() as mailbox:
        define(sandbox, mail(mailbox), name=name, tasks=[FAILING], email_notifications={"on_failure": recipients})
        run = sandbox.run("run j -o json", 1).json
    [(envelope, message)] = mailbox.mails
    assert envelope == OPS and message["Bcc"] is None
    assert message["Subject"] == "Job Nächtlich Bcc: other@example.test = ?utf-8?q?=0A?= ended FAILED (run 1)"
    assert message.get_content_type() == "text/plain"
    assert f"ValueError: {MARKUP} [REDACTED] é" in message.get_content()
    assert statuses(run) == ["SENT", "FAILED", "FAILED"]


@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_mail_goes_by_tls_with_a_login_and_only_to_a_trusted_server(sandbox, security):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    sandbox.write({"authority.pem": authority.cert_pem.bytes()})
    logins = []

    def admit(server, session, envelope, mechanism, credentials):
        logins.append(tuple(credentials))
        return AuthResult(success=True)

    options = {"tls_context": context} if security == "starttls" else {"ssl": context, "auth_require_tls": False}
    with smtp_server(authenticator=admit, **options) as mailbox:
        team = {"destinations": {"team": {"type": "email", "addresses": [*OPS, "dev@example.test"]}}}
        settings = mail(mailbox, security, user="u", password="p") | team
        define(sandbox, settings, tasks=[PASSING], webhook_notifications={"on_success": [{"id": "team"}]})
        assert "certificate" in sandbox.run("run j").stdout
        assert not logins
        sandbox.run("run j", env={"SSL_CERT_FILE": str(sandbox.path("authority.pem"))})
    assert logins == [(b"u", b"p")]
    assert [envelope for envelope, _ in mailbox.mails] == [[*OPS, "dev@example.test"]]


@pytest.mark.parametrize(
    ("last_only", "told"), [(False, ["on_start", "on_failure"] * 3), (True, ["on_start", "on_failure"])]
)
def test_a_task_tells_of_every_attempt_unless_muted(sandbox, endpoint, last_only, told):
    settings = {"max_retries": 2, "notification_settings": {"alert_on_last_attempt": last_only}}
    task = FAILING | settings | {"webhook_notifications": {"on_start": HOOK, "on_failure": HOOK}}
    define(sandbox, hook(endpoint), tasks=[task])
    sandbox.run("run j", 1)
    assert events(endpoint) == told


@pytest.mark.parametrize(
    ("answers", "tries", "status"), [([503, 429], 3, "SENT"), ([404], 1, "FAILED"), ([302], 1, "FAILED")]
)
def test_only_a_passing_fault_is_retried(sandbox, endpoint, answers, tries, status):
    endpoint.statuses = list(answers)
    define(sandbox, hook(endpoint), tasks=[PASSING], webhook_notifications={"on_start": HOOK})
    assert statuses(sandbox.run("run j -o json").json) == [status]
    assert len(endpoint.requests) == tries


def test_a_silent_endpoint_holds_up_no_run_and_is_told_by_a_later_one(sandbox, endpoint):
    endpoint.answering.clear()
    told = {"on_start": HOOK, "on_success": HOOK}
    define(sandbox, hook(endpoint) | {"wait_seconds": 0.2}, tasks=[PASSING], webhook_notifications=told)
    run = sandbox.run("run j -o json").json
    assert (run["result"], statuses(run)) == ("SUCCESS", ["PENDING", "PENDING"])
    endpoint.answering.set()
    define(sandbox, hook(endpoint), tasks=[FAILING], webhook_notifications={"on_failure": HOOK})
    sandbox.run("run j", 1)
    assert events(endpoint)[-3:] == ["on_start", "on_success", "on_failure"]
    assert statuses(sandbox.run("runs 1 -o json").json) == ["SENT", "SENT"]


def test_a_letter_is_given_up_after_its_time_limit(sandbox):
    with http_endpoint() as gone:
        define(sandbox, hook(gone) | {"wait_seconds": 0.1}, tasks=[PASSING], webhook_notifications={"on_success": HOOK})
    assert "Not yet told" in sandbox.run("run j").stdout
    alter_outbox(sandbox, "UPDATE outbox SET due_at = 0, created_at = 0")
    define(sandbox, hook(gone), tasks=[PASSING])
    sandbox.run("run j")
    assert "Not delivered within 60 minutes" in sandbox.run("runs 1").stdout


def test_a_pipeline_tells_of_its_updates_and_flows(sandbox):
    alerts = ["on-update-success", "on-update-failure", "on-update-fatal-failure", "on-flow-failure"]
    told = [{"alerts": [alert], "email_recipients": [f"{alert}@example.test"]} for alert in alerts]
    pipelines = {
        "p": {"name": "Sales", "libraries": [{"file": {"path": "p.sql"}}], "notifications": told, "development": True}
    }
    view = "CREATE MATERIALIZED VIEW v (CONSTRAINT ok EXPECT (n > 0) ON VIOLATION FAIL UPDATE) AS SELECT {} AS n"
    with smtp_server() as mailbox:
        define(sandbox, mail(mailbox), pipelines, tasks=[PASSING])
        sandbox.write({"p.sql": view.format(0)})
        sandbox.run("run p", 1)
        assert {envelope[0].partition("@")[0] for envelope, _ in mailbox.mails} == set(alerts[1:])
        sandbox.write({"p.sql": view.format(1)})
        sandbox.run("run p")
    [(envelope, message)] = mailbox.mails[3:]
    assert (envelope, message["Subject"]) == (
        ["on-update-success@example.test"],
        "Pipeline Sales ended COMPLETED (run 2)",
    )
