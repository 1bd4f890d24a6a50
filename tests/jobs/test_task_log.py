from hypothesis import given, settings
from hypothesis import strategies as st

from headrace.events.tasks import LogWritten
from headrace.jobs.redaction import Redactor
from headrace.jobs.task_log import LINE_LIMIT, TaskLog

SECRETS = ["sécret", "two\nlines"]
seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)


def logged(chunks, limit=10**7):
    events = []
    log = TaskLog(Redactor(SECRETS), events.append, limit)
    for chunk in chunks:
        log.add("stdout", chunk)
        log.flush()
    log.close()
    return "".join(event.text for event in events if isinstance(event, LogWritten) and event.stream == "stdout")


def in_chunks(text, size):
    data = text.encode()
    return [data[start : start + size] for start in range(0, len(data), size)]


@given(st.lists(st.sampled_from([*SECRETS, "two\n", "sé", "\n", "x"]), max_size=12), st.integers(1, 9))
@seeded
def test_secrets_are_redacted_however_the_output_is_cut(words, size):
    text = "".join(words) + ".\n"
    expected = text.replace(SECRETS[0], "[REDACTED]").replace(SECRETS[1], "[REDACTED]")

    assert logged(in_chunks(text, size)) == expected


def test_a_key_file_is_redacted_when_its_lines_are_indented():
    key = "{\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n}"

    assert Redactor([key]).redact(key.replace("\n", "\n  ")) == "{\n  [REDACTED]\n  }"


def test_breaking_a_long_line_splits_no_secret():
    assert logged([b"x" * LINE_LIMIT + "séc".encode(), b"ret"]) == "x" * LINE_LIMIT + "\n[REDACTED]\n"


@given(st.integers(0, 60), st.integers(1, 80), st.integers(40, 200))
@seeded
def test_a_log_keeps_whole_lines_from_both_ends_within_its_limit(count, size, limit):
    lines = [f"é{number}" for number in range(count)]

    text = logged(in_chunks("".join(f"{line}\n" for line in lines), size), limit)

    kept = text.splitlines()
    assert len(text.encode()) <= limit
    assert any(kept == lines[:head] + lines[count - len(kept) + head :] for head in range(len(kept) + 1))
    assert (kept[:1], kept[-1:]) == (lines[:1], lines[-1:])
    if len("\n".join(lines).encode()) < limit:
        assert kept == lines
