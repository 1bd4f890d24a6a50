"""Java's regular expressions in the syntax of Python's `re`, which backtracks as Java does."""

from __future__ import annotations

import re
import string
import sys
import unicodedata
from itertools import groupby

LINE_ENDS = r"\n\r\x85\u2028\u2029"
TEXT_END = "\0"
_ANY = r"[\s\S]"
_SETS = {
    **{"d": "0-9", "w": "0-9A-Za-z_", "s": r" \t\n\x0b\f\r", "v": rf"\x0b\f{LINE_ENDS}"},
    "h": r" \t\xa0\u1680\u180e\u2000-\u200a\u202f\u205f\u3000",
}
_POSIX = {
    **{"Alpha": "A-Za-z", "Digit": "0-9", "Alnum": "0-9A-Za-z", "Upper": "A-Z", "Lower": "a-z", "Blank": r" \t"},
    **{"Punct": re.escape(string.punctuation), "Space": _SETS["s"], "Cntrl": r"\x00-\x1f\x7f", "Graph": "!-~"},
    **{"Print": " -~", "XDigit": "0-9A-Fa-f", "ASCII": r"\x00-\x7f"},
}
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "a": "\a", "e": "\x1b"}
_CODE = re.compile(r"\\(?:x\{([0-9A-Fa-f]+)\}|x([0-9A-Fa-f]{2})|u([0-9A-Fa-f]{4})|0([0-3]?[0-7]{1,2}))")
_PROPERTY = re.compile(r"\\([pP])(?:\{(?:Is(?=[A-Z][a-z]?\}))?([^}]*)\}|(\w))")
_FLAGS = re.compile(r"\(\?([a-zA-Z]*)(?:-([a-zA-Z]*))?([:)])")
_OPENING = re.compile(r"\((?:\?(?:[=!>]|<[=!]|<(?P<name>[A-Za-z][A-Za-z0-9]*)>))?")
_QUANTIFIER = re.compile(r"(?:[*+?]|\{[0-9]+(?:,[0-9]*)?\})[?+]?")
_PLAIN_SET = re.compile(r"\[(?!\^)(?:\\.|[^]\\])+\]")
_LOOKING_BEHIND = re.compile(rf"\(\?(<[=!](?:\\.|[^()|\\])*)\)({_PLAIN_SET.pattern}|\w)(?![*?{{]|\+[?+])(\+?)([^|]*)")
_BEFORE_LINE_END = r"(?:(?=\r\n{0})|(?<!\r)(?=\n{0})|(?=[\r\x85\u2028\u2029]{0})|\Z)"


def compiled(pattern: str, *, for_joined: bool = False) -> re.Pattern[str]:
    """Raises `re.error` if the pattern is invalid, and NotImplementedError for what only Java has.

    One `for_joined` texts finds in each of them what it would find in that text alone. `TEXT_END` lies between them.
    """
    translated = _Translator(pattern, for_joined).whole()
    try:
        alone = re.compile(translated, re.ASCII)
        # After an empty match, `sub` looks for a longer one at the same place, where Java moves on.
        return (
            re.compile(f"(?>{translated})", re.ASCII) if for_joined and not _has_first_character(translated) else alone
        )
    except re.error as error:
        if "look-behind" in error.msg or "group" in error.msg:
            raise NotImplementedError(error.msg) from None
        raise


def _with_quick_start(pattern: str) -> str:
    """`re` skips ahead to a pattern's first character, but tries a leading look-behind at every position."""
    if not (found := _LOOKING_BEHIND.fullmatch(pattern)):
        return pattern
    behind, first, repeats, rest = found.groups()
    return f"{first}(?{behind}{first}){f'{first}*' * bool(repeats)}{rest}"


def _has_first_character(pattern: str) -> bool:
    return bool(re.fullmatch(rf"(?s)(?:{_PLAIN_SET.pattern}|\w)(?![*?{{])[^|]*", pattern))


def _members(category: str) -> str:
    """Those of a Unicode category such as L or Lu, as ranges."""
    ranges = []
    for is_in, run in groupby(range(sys.maxunicode + 1), lambda n: unicodedata.category(chr(n)).startswith(category)):
        if is_in and (codes := list(run)):
            ranges.append(rf"\U{codes[0]:08x}-\U{codes[-1]:08x}")
    return "".join(ranges)


class _Translator:
    """Flags are spelled out on each piece, since Java's may change anywhere in a pattern."""

    def __init__(self, pattern: str, for_joined: bool) -> None:
        self._for_joined = for_joined
        quoted = re.compile(r"(?s)\\Q(.*?)(?:\\E|\Z)|\\.")
        self._text = quoted.sub(lambda found: found[0] if found[1] is None else self._escaped(found[1]), pattern)
        self._at = 0
        #: For each group that is open, the innermost last.
        self._flags = [set[str]()]

    def whole(self) -> str:
        pieces = []
        while self._at < len(self._text):
            if "x" not in self._flags[-1] or not self._take(re.compile(r"\s+|#[^\n]*", re.ASCII)):
                pieces.append(self._piece())
        return _with_quick_start("".join(pieces))

    def _within_text(self, atom: str) -> str:
        """Of one character."""
        if not self._for_joined or not re.fullmatch(atom, TEXT_END):
            return atom
        if atom == _ANY or atom.startswith("[^"):
            return r"[^\x00" + ("]" if atom == _ANY else atom[2:])
        return rf"(?:(?!\x00){atom})"

    def _anchored(self, anchor: str) -> str:
        return anchor.replace(r"\A", r"(?<![^\x00])").replace(r"\Z", r"(?![^\x00])") if self._for_joined else anchor

    @staticmethod
    def _escaped(text: str) -> str:
        return "".join(rf"\x{{{ord(character):x}}}" for character in text)

    def _take(self, wanted: re.Pattern[str] | str) -> re.Match[str] | None:
        found = re.compile(wanted).match(self._text, self._at)
        self._at = found.end() if found else self._at
        return found

    def _piece(self) -> str:
        flags = self._flags[-1]
        if found := self._take(_FLAGS):
            if set(found[1]) - set("imsux"):
                raise NotImplementedError(found[0])
            changed = (flags | set(found[1])) - set(found[2] or "")
            self._flags[-1:] = [changed] if found[3] == ")" else [flags, changed]
            return "" if found[3] == ")" else "(?:"
        if found := self._take(_OPENING):
            if self._take(r"\?"):
                raise re.error("Unknown kind of group")
            self._flags.append(flags)
            return f"(?P<{found['name']}>" if found["name"] else found[0]
        if self._take(r"\)"):
            self._flags[1:] = self._flags[1:-1]
            return ")"
        if found := self._take(_QUANTIFIER) or self._take(r"\||\\A"):
            return self._anchored(found[0])
        if found := self._take(r"[.^$]|\\[ZzRbB]"):
            return (self._within_text if found[0] == "." else self._anchored)(self._special(found[0], flags))
        if found := self._take(r"\\([1-9])|\\k<(\w+)>"):
            atom = rf"(?:\{found[1]})" if found[1] else f"(?P={found[2]})"
        elif self._text[self._at] == "{":
            raise re.error("Illegal repetition")
        else:
            atom = self._within_text(
                self._class() if self._take(r"\[") else self._set() or re.escape(self._character())
            )
        return f"(?{'u' * ('u' in flags)}i:{atom})" if "i" in flags else atom

    @staticmethod
    def _special(sign: str, flags: set[str]) -> str:
        match sign:
            case ".":
                return _ANY if "s" in flags else f"[^{LINE_ENDS}]"
            case "^":
                return rf"(?:(?:\A|(?<=[{LINE_ENDS}])(?!(?<=\r)\n))(?!\Z))" if "m" in flags else r"(?:\A)"
            case "$" | r"\Z":
                return _BEFORE_LINE_END.format("" if "m" in flags and sign == "$" else r"\Z")
            case r"\R":
                return rf"(?:\r\n|[{_SETS['v']}])"
        return r"(?:\Z)" if sign == r"\z" else f"(?u:{sign})"

    def _class(self) -> str:
        """After its `[`. Nested classes and `&&` become alternatives and look-aheads."""
        is_negated, start = bool(self._take(r"\^")), self._at
        operands: list[list[str]] = [[]]
        while self._at == start or not self._take(r"\]"):
            if self._take("&&"):
                operands.append([])
            elif member := self._class() if self._take(r"\[") else self._set():
                operands[-1].append(member)
            else:
                low = high = self._character()
                high = self._character() if self._take(r"-(?![\]\[])") else high
                operands[-1].append(f"[{re.escape(low)}-{re.escape(high)}]")
        if len(operands) == 1 and all(map(_PLAIN_SET.fullmatch, operands[0])):
            return f"[{'^' * is_negated}{''.join(member[1:-1] for member in operands[0])}]"
        *others, last = (f"(?:{'|'.join(members)})" for members in operands if members)
        chosen = "".join(f"(?={other})" for other in others) + last
        return f"(?:(?!{chosen}){_ANY})" if is_negated else f"(?>{chosen})"

    def _set(self) -> str | None:
        if found := self._take(r"\\([dwsvhDWSVH])"):
            return f"[{'^' * found[1].isupper()}{_SETS[found[1].lower()]}]"
        if not (found := self._take(_PROPERTY)):
            return None
        name = found[2] or found[3] or ""
        if not (members := _POSIX.get(name) or (re.fullmatch("[A-Z][a-z]?", name) and _members(name))):
            raise NotImplementedError(found[0])
        return f"[{'^' * found[1].isupper()}{members}]"

    def _character(self) -> str:
        if found := self._take(_CODE):
            return chr(int(found[4], 8) if found[4] else int(found[1] or found[2] or found[3], 16))
        if not (found := self._take(r"(?s)\\(.)|([^\\])")):
            raise re.error("The pattern ends too early")
        if found[1] and found[1].isascii() and found[1].isalnum():
            if found[1] in "cGNX":
                raise NotImplementedError(found[0])
            if found[1] not in _CONTROLS:
                raise re.error(f"Illegal escape {found[0]}")
            return _CONTROLS[found[1]]
        return found[1] or found[2]
