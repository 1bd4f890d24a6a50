"""The skipping benchmark at a tiny size."""

import pytest

from benchmarks.skipping import growth, scattered

pytestmark = pytest.mark.long


def test_every_statement_gives_its_answer_on_both_tables(session):
    lines = list(growth.report(2, growth.run(session, 2, 1, list(growth.CASES))))
    assert [line.split()[1] for line in lines[2:]] == list(growth.CASES)


def test_deletion_vectors_spare_scattered_keys_the_rewriting(session):
    batches = scattered.run(session, 150_000)
    assert batches[True].written_bytes * 50 < batches[False].written_bytes
