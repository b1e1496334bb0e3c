"""requests comes with NAPALM."""

import importlib
from typing import Any

from . import yaml


def query(
    url: str,
    method: str = "GET",
    params: Any = None,
    data: Any = None,
    header_dict: dict[str, str] | None = None,
    header_list: list[str] | None = None,
    username: str | None = None,
    password: str | None = None,
    decode: bool = False,
    decode_type: str = "auto",
    status: bool = False,
    headers: bool = False,
    text: bool = False,
    verify_ssl: bool = True,
    ca_bundle: str | None = None,
    cert: Any = None,
    raise_error: bool = True,
    opts: Any = None,
    backend: str | None = None,
) -> dict[str, Any]:
    requests = importlib.import_module("requests")
    listed = {
        name.strip(): value.strip() for name, value in (each.split(":", 1) for each in header_list or ())
    }
    try:
        reply = requests.request(
            method,
            url,
            params=params,
            data=data,
            headers={**listed, **(header_dict or {})},
            auth=(username, password) if username else None,
            verify=verify_ssl is not False and (ca_bundle or True),
            cert=cert,
            timeout=(20, 3600),
        )
    except requests.RequestException as error:
        return {"status": 0, "error": str(error)}
    if raise_error and not reply.ok:
        return {
            "status": reply.status_code,
            "error": f"HTTP {reply.status_code}: {reply.reason}",
            "body": reply.text,
        }
    found: dict[str, Any] = {"body": reply.text}
    kind = reply.headers.get("content-type", "json") if decode_type == "auto" else decode_type
    if decode and ("json" in kind or "yaml" in kind):
        found["dict"] = reply.json() if "json" in kind else yaml.safe_load(reply.text)
    elif decode or text:
        found["text"] = reply.text
    extras = {
        "status": (status, reply.status_code),
        "headers": (headers, dict(reply.headers)),
        "text": (text, reply.text),
    }
    return found | {key: value for key, (is_wanted, value) in extras.items() if is_wanted}
