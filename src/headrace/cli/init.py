"""`headrace init`"""

from __future__ import annotations

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from headrace.cli.call import Call
from headrace.cli.terminal import Styled
from headrace.errors import HeadraceError

#: Each file's name is that of the file to write, and `.in`.
_STARTER = Path(__file__).with_name("starter")


def command(call: Call, folder: Annotated[Path, typer.Argument(help="Where to put it.")] = Path()) -> int:
    """Start a project: a bundle with one job and one pipeline. No file is overwritten."""
    root = (call.directory / folder).resolve()
    sources = {source.relative_to(_STARTER).with_suffix(""): source for source in sorted(_STARTER.rglob("*.in"))}
    if taken := [str(name) for name in (*sources, Path("databricks.yaml")) if os.path.lexists(root / name)]:
        raise HeadraceError("FILE_EXISTS", f"{root} already has {', '.join(taken)}. Name a new folder.")
    project_name = re.sub(r"[^A-Za-z0-9]+", "_", root.name).strip("_") or "project"
    for name, source in sources.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(source.read_text(encoding="utf-8").replace("PROJECT_NAME", project_name), "utf-8")
    there = replace(call, directory=root)
    steps = [there.command_line("run", "daily"), there.command_line("sql", "SELECT * FROM shop.sales.revenue_by_day")]
    call.terminal.report.lines([(f"Created {root}. Try:",), *((Styled(f"  {step}", "bold"),) for step in steps)])
    call.terminal.json({"root": str(root), "files": [name.as_posix() for name in sources]})
    return 0
