"""In Salt, importing one helper brings in the rest, and modules come to rely on that."""

from . import args, data, dictupdate, files, json, napalm, path, platform, stringutils, yaml

__all__ = ["args", "data", "dictupdate", "files", "json", "napalm", "path", "platform", "stringutils", "yaml"]
