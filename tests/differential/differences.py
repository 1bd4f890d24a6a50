"""The known differences, and the part of docs/compatibility.md that is made from them.

`python -m tests.differential.differences` writes that part anew.
"""

from __future__ import annotations

from pathlib import Path

from ruamel.yaml import YAML

from tests.differential.corpus import all_cases

PAGE = Path(__file__).parents[2] / "docs" / "compatibility.md"
_START, _END = "<!-- generated from tests/differential/known_differences.yml -->", "<!-- end of generated part -->"
_KNOWN = YAML(typ="safe").load(Path(__file__).with_name("known_differences.yml"))


def differences(engine: str) -> dict[str, dict[str, str]]:
    return {case: known for case, known in _KNOWN.items() if engine in known.get("engines", ["embedded"])}


def current_page() -> str:
    total, known = len(all_cases()), differences("embedded")
    agreeing = total - len(known)
    lines = [
        f"On the embedded engine, {agreeing} of {total} cases ({agreeing / total:.1%}) agree. These do not:",
        "",
        "| Kind | Difference | Also with `--engine spark` | Case |",
        "|---|---|---|---|",
        *(
            f"| {entry['kind']} | {entry['what']} | {'yes' if case in differences('spark') else 'no'} | `{case}` |"
            for case, entry in sorted(known.items(), key=lambda pair: pair[1]["kind"], reverse=True)
        ),
    ]
    before, _, rest = PAGE.read_text(encoding="utf-8").partition(_START)
    return "\n".join([before + _START, *lines, _END + rest.partition(_END)[2]])


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
