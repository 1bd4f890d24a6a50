"""Java's regular expressions. Sail's Rust library gets those that it reads alike, and a kernel the rest."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress

from headrace.analyzer.functions.table import combined
from headrace.analyzer.plan.expressions import Expr, literal
from headrace.analyzer.session import needs_spark
from headrace.analyzer.types.kinds import STRING
from headrace.sail.build import Rules, call, cast, shared
from headrace.sail.kernel_calls import kernel
from headrace.sail.kernels.java_patterns import LINE_ENDS, compiled
from headrace.sail.kernels.patterns import matched

# Java's classes are ASCII, where Rust's are Unicode. Rust allows a class inside a class.
_CLASSES = {"d": "0-9", "w": "0-9A-Za-z_", "s": r" \t\n\x0B\f\r", "h": r"\t\p{Zs}"}
_POSIX = re.compile("Alpha|Digit|Alnum|Upper|Lower|Punct|Space|Blank|Cntrl|Graph|Print|XDigit|ASCII")
_LOOK_AROUND = ("(?=", "(?!", "(?<=", "(?<!", "(?>", "(?P")
_ONLY_JAVAS_ESCAPES = "123456789kRZvVe0"
_LEADING_FLAGS = re.compile(r"\(\?([ims]+)\)")
_FLAG_GROUP = re.compile(r"\(\?(?!i?[:)])[-a-zA-Z]+[:)]")
_FINDING_ALL = ("regexp_replace", "regexp_extract_all", "regexp_count", "split")


class _NeedsKernel(Exception):
    pass


def _pattern(term: Expr) -> Expr:
    if term.args[1].is_null:
        return literal(None, term.type)
    if (pattern := term.args[1].text) is None:
        return _in_kernel(term)
    flags = found[1] if (found := _LEADING_FLAGS.match(pattern)) else ""
    try:
        pieces = list(_translated(pattern.removeprefix(f"(?{flags})"), flags, only_tests=term.op == "rlike"))
        if term.op in _FINDING_ALL and _finds_other_empty_matches(term, pattern, pieces, flags):
            raise _NeedsKernel
        translated = literal(f"(?{flags})" * bool(flags) + "".join(pieces))
        others = (_replacement(term), *term.args[3:]) if term.op == "regexp_replace" else term.args[2:]
    except _NeedsKernel:
        return _in_kernel(term)

    def on_sail(text: Expr) -> Expr:
        result = term.having(text, translated, *others)
        return call("nullif", result, "") if term.op == "regexp_substr" else result

    def by_row(text: Expr) -> Expr:
        risks = [call("rlike", text, "|".join(misread))] if misread else []
        risks += [call("rlike", others[0], r"[$\\]")] if is_replacement_computed else []
        exact = _in_kernel(term.having(text, *term.args[1:]), may_refuse=False)
        return call("when", combined("or", risks), exact, cast(on_sail(text), term.type))

    misread = _misread_texts(pattern, pieces, flags)
    is_replacement_computed = term.op == "regexp_replace" and others[0].op != "literal"
    return shared(term.args[0], by_row) if misread or is_replacement_computed else on_sail(term.args[0])


def _in_kernel(term: Expr, *, may_refuse: bool = True) -> Expr:
    if may_refuse and (pattern := term.args[1].text) is not None:
        try:
            with suppress(re.error):  # Spark fails only once a row meets an invalid pattern.
                compiled(pattern)
        except NotImplementedError:
            raise needs_spark(f"`{term.op}` with the pattern {pattern!r}") from None
    return kernel(matched, term.type, *term.args, operation=term.op)


def _misread_texts(pattern: str, pieces: list[str], flags: str) -> list[str]:
    """Patterns for the texts in which Rust's anchors or its ignoring of case are not Java's."""
    misread = []
    if "m" in flags:
        misread.append(r"[\r\x85\u2028\u2029]|\n\z|\A\z")
    elif "$" in pieces:
        misread.append(rf"[{LINE_ENDS}]\z")
    if "i" in flags or "(?i" in pattern:
        is_ascii = pattern.isascii() and not re.search(r"\\[pPxu]", pattern)
        misread.append(r"[\u017f\u212a]" if is_ascii else r"[^\x00-\x7f]")
    return misread


def _finds_other_empty_matches(term: Expr, pattern: str, pieces: list[str], flags: str) -> bool:
    """Java finds one right after another match too."""
    is_anchored = pieces[:1] == ["^"] and "|" not in pieces and "m" not in flags
    only_deletes = term.op == "regexp_replace" and term.args[2].text == ""
    if is_anchored or only_deletes or (term.op == "split" and not pattern):
        return False
    with suppress(re.error, NotImplementedError):
        return any(
            not found[0]
            for text in ("", "a a")
            for found in compiled(re.sub(r"\\[pP]\{\w+\}", "x", pattern)).finditer(text)
        )
    return False


def _translated(pattern: str, flags: str, *, only_tests: bool) -> Iterator[str]:
    """A piece for each character or escape. An anchor is a piece of its own."""
    index, depth, is_quantified = 0, 0, False
    while index < len(pattern):
        character, length = pattern[index], 1
        if character == "\\":
            piece, length = _escape(pattern, index)
            yield piece
        elif depth or character == "[":
            depth += {"[": 1, "]": -1}.get(character, 0)
            yield _literally(character) if character in "$|~" else character
        elif (
            pattern.startswith(_LOOK_AROUND, index)
            or _FLAG_GROUP.match(pattern, index)
            or (is_quantified and character == "+")
        ):
            raise _NeedsKernel
        elif character == "." and "s" not in flags:
            yield f"[^{LINE_ENDS}]"
        elif character == "$" and only_tests and "m" not in flags and not pattern[index + 1 :].strip(")"):
            yield rf"(?:\r\n|[{LINE_ENDS}])?\z"
        else:
            yield character
        is_quantified = character in "*+?}" and not depth
        index += length


def _escape(pattern: str, index: int) -> tuple[str, int]:
    """The translation, and how many characters it stands for."""
    letter = pattern[index + 1 : index + 2]
    if letter.lower() in _CLASSES:
        return f"[{'^' * letter.isupper()}{_CLASSES[letter.lower()]}]", 2
    if letter and letter in _ONLY_JAVAS_ESCAPES:
        raise _NeedsKernel
    if letter == "Q":
        quoted = pattern[index + 2 :].partition(r"\E")[0]
        return "".join(map(_literally, quoted)), len(quoted) + 4
    if letter in ("p", "P") and pattern.startswith("{", index + 2):
        name = pattern[index + 3 :].partition("}")[0]
        if _POSIX.fullmatch(name):
            return f"[{'^' * letter.isupper()}[:{name.lower()}:]]", len(name) + 4
        return pattern[index : index + len(name) + 4], len(name) + 4
    return ("\\" + letter if letter.isalnum() or not letter else _literally(letter)), 2


def _literally(character: str) -> str:
    return character if character.isalnum() else f"\\x{{{ord(character):X}}}"


def _group_count(pattern: Expr) -> int:
    plain = re.sub(r"\\.|\[.*?\]", "", pattern.text or "")
    return len(re.findall(r"\((?!\?(?!P?<\w))", plain))


def _replacement(term: Expr) -> Expr:
    """`$1x` is group 1 and then x, as is `$10` with under ten groups. A backslash protects the next character."""
    groups = _group_count(term.args[1])

    def respelled(found: re.Match[str]) -> str:
        escaped, first, second = found.groups("")
        if escaped:
            return escaped.replace("$", "$$")
        if not first or int(first) > groups:
            raise _NeedsKernel
        return f"${{{first}{second}}}" if int(first + second) <= groups else f"${{{first}}}{second}"

    if not (text := term.args[2].text):
        return term.args[2]
    return literal(re.sub(r"(?s)\\(.)|\$([0-9])([0-9]?)|[$\\]", respelled, text))


def _without_defaults(term: Expr) -> Expr:
    """Sail takes no position, and no group in `regexp_instr`, where Spark passes over it."""
    if term.op == "regexp_instr":
        return term.having(*term.args[:2])
    if term.args[3].value != 1:
        text, pattern, replacement, position = term.args
        if position.is_null:
            return literal(None, STRING)
        rest = _pattern(term.having(call("substring", text, position, 2**31 - 1), pattern, replacement))
        changed = call("concat", call("left", text, position.value - 1), rest)
        is_known = call("and", call("isnotnull", pattern), call("isnotnull", replacement))
        return call("when", call("and", is_known, call("<", call("length", text), position)), text, changed)
    return term.having(*term.args[:3])


RULES: Rules = [
    ("regexp_replace regexp_instr", _without_defaults),
    ("rlike regexp_replace regexp_extract regexp_extract_all regexp_substr regexp_count regexp_instr split", _pattern),
]
