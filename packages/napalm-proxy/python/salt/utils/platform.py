import sys


def is_proxy() -> bool:
    return True


def is_windows() -> bool:
    return sys.platform == "win32"


def is_linux() -> bool:
    return sys.platform == "linux"


def is_darwin() -> bool:
    return sys.platform == "darwin"
