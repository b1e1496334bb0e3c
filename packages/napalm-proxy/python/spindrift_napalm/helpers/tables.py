"""TextFSM, which comes with NAPALM."""

import importlib
import io
import tempfile
from pathlib import Path
from typing import Any

from ..channel import Message


def textfsm_extract(template: str, text: str) -> list[Message]:
    machine = importlib.import_module("textfsm").TextFSM(io.StringIO(template))
    return [dict(zip(map(str.lower, machine.header), row, strict=True)) for row in machine.ParseText(text)]


def textfsm_choose(index: str, attributes: Message) -> list[str]:
    """The templates that an index names for a command, if any."""
    clitable: Any = importlib.import_module("textfsm.clitable")
    # CliTable itself would keep every index that it has read, by its path.
    reader = clitable.CliTable()
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "index")
        file.write_text(index)
        table = clitable.IndexTable(reader._PreParse, reader._PreCompile, str(file))
    row = table.GetRowMatch(attributes)
    return list(table.index[row]["Template"].split(":")) if row else []


HELPERS: Message = {each.__name__: each for each in (textfsm_extract, textfsm_choose)}
