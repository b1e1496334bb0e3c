"""Reads a configuration file as Salt does, without Salt's own defaults. A file that is missing is empty."""

from pathlib import Path
from typing import Any

from .utils import dictupdate, yaml


def minion_config(
    path: str | None, *_: Any, defaults: dict[str, Any] | None = None, **__: Any
) -> dict[str, Any]:
    opts = {**(defaults or {}), "conf_file": path}
    file = Path(path or "")
    for each in [file, *sorted(file.parent.glob(f"{file.name}.d/*.conf"))]:
        if each.is_file():
            dictupdate.update(opts, yaml.safe_load(each.read_text("utf-8-sig")) or {})
    return opts


proxy_config = master_config = client_config = minion_config
