from os.path import join
from shutil import which

__all__ = ["join", "which"]
