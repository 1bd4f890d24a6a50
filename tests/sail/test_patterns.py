"""A whole column goes through `re` at once, and must get what each of its rows gets alone."""

import random
import re

import pyarrow as pa
import pytest

from headrace.sail.kernels import java_patterns
from headrace.sail.kernels.patterns import matched

ATOMS = r"a b 1 é . \d \D \w \W \s \S [ab] [^a] [a-c&&[^b]] [\d-] [^\s1] \n \x00 (a) (a|b1) (?:a|) (?i:A) \R"
ANCHORS = r"^ $ \A \z \Z \b (?<=a) (?<![0-9]) (?<=.{2}) (?<=a1) (?=1) (?!a) (?=.*b) (?<=^a) (?=$) |"
CALLS = [
    *(("regexp_replace", text) for text in ("", "#", "[$0]", "$1-", "$2", "$10", r"\$")),
    *((name, group) for name in ("regexp_extract", "regexp_extract_all") for group in (0, 1)),
    *[("split", -1), ("split", 2), ("rlike",), ("regexp_count",), ("regexp_instr",), ("regexp_substr",)],
]


def outcome(texts, pattern, operation, *more):
    constants = (pa.repeat(value, len(texts)) for value in (pattern, *more))
    try:
        result = matched(pa.array(texts, pa.string()), *constants, operation=operation)
    except RuntimeError:
        return None
    return result if isinstance(result, list) else result.to_pylist()


@pytest.mark.parametrize("seed", range(3))
def test_joined_texts_match_as_each_does_alone(seed, monkeypatch):
    draw = random.Random(seed)
    for _ in range(150):
        pieces = (
            draw.choice(ANCHORS.split())
            if draw.random() < 0.4
            else draw.choice(ATOMS.split()) + draw.choice(["", "", "+", "*", "?", "*?", "++"])
            for _ in range(draw.randrange(5))
        )
        pattern = draw.choice(["", "", "", "(?m)", "(?s)", "(?i)"]) + "".join(pieces)
        letters = "aab11 Aé\n" + draw.choice(["", "", "", "", "\r", "\0", "\1"])
        texts = [None, "", *("".join(draw.choices(letters, k=draw.randrange(7))) for _ in range(10))]
        draw.shuffle(texts)
        for call in draw.sample(CALLS, 3):
            together = outcome(texts, pattern, *call)
            with monkeypatch.context() as patch:
                patch.setattr(java_patterns, "_LOOKING_BEHIND", re.compile("(?!)"))
                alone = [outcome([text], pattern, *call) for text in texts]
            assert together == (None if None in alone else [row[0] for row in alone]), (pattern, call, texts)
