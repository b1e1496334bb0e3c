import contextlib
import os
import shutil
import tempfile
from typing import Any

fopen = open
rm_rf = shutil.rmtree
rename = os.replace


def mkstemp(*args: Any, **kwargs: Any) -> str:
    descriptor, path = tempfile.mkstemp(*args, **kwargs)
    os.close(descriptor)
    return str(path)


def remove(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.remove(path)


safe_rm = remove
