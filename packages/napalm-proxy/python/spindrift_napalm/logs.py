"""Salt's additions to `logging`, which users' files take for granted."""

import logging
import sys
from typing import Any

_LEVELS = {"GARBAGE": 1, "TRACE": 5, "PROFILE": 15, "QUIET": 1000}


class SaltLogger(logging.Logger):
    def garbage(self, message: object, *args: object, **kwargs: Any) -> None:
        self.log(_LEVELS["GARBAGE"], message, *args, **kwargs)

    def trace(self, message: object, *args: object, **kwargs: Any) -> None:
        self.log(_LEVELS["TRACE"], message, *args, **kwargs)

    def profile(self, message: object, *args: object, **kwargs: Any) -> None:
        self.log(_LEVELS["PROFILE"], message, *args, **kwargs)

    def quiet(self, message: object, *args: object, **kwargs: Any) -> None:
        self.log(_LEVELS["QUIET"], message, *args, **kwargs)

    def _log(
        self, *args: Any, exc_info_on_loglevel: object = None, once: bool = False, **kwargs: Any
    ) -> None:
        """Salt's two keywords only thin out its log, and all of ours is a debug log."""
        if exc_info_on_loglevel is not None:
            kwargs.setdefault("exc_info", True)
        super()._log(*args, **kwargs)


def start_logging() -> None:
    for name, level in _LEVELS.items():
        setattr(logging, name, level)
        logging.addLevelName(level, name)
    logging.setLoggerClass(SaltLogger)
    logging.basicConfig(stream=sys.stderr, level=logging.WARNING, format="%(name)s: %(message)s")
