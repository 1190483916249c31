"""A server's address, from any of the ways in which people write one."""

import re
from urllib.parse import urlsplit

from crosscheck.system.http import is_http_url

_API_PATH = r"(/api)?(/v[01])?(/chat(/completions)?)?/*\Z"
# What a server is told to listen on, as in OLLAMA_HOST=0.0.0.0, is not always something to connect to.
_EVERY_INTERFACE = {None: "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}


def base_url(written: str, default_port: int) -> str | None:
    """None when it is no address. With a scheme and no port it means that scheme's port, as it does to Ollama."""
    scheme, _, rest = written.strip().strip("\"'").rpartition("://")
    if rest.isdigit():
        rest = f":{rest}"
    elif rest.count(":") > 1 and re.fullmatch(r"[0-9a-fA-F:]+", rest):
        rest = f"[{rest}]"
    try:
        parts = urlsplit(f"{scheme or 'http'}://{rest}")
        port = default_port if parts.port is None and not scheme else parts.port
    except ValueError:
        return None
    host = _EVERY_INTERFACE.get(parts.hostname) or parts.hostname or ""
    if not parts.netloc or not re.fullmatch(r"[\w.:%-]+", host) or not rest.isprintable():
        return None
    login = "".join(parts.netloc.rpartition("@")[:2])
    place = (f"[{host}]" if ":" in host else host) + ("" if port is None else f":{port}")
    url = f"{parts.scheme}://{login}{place}{re.sub(_API_PATH, '', parts.path)}"
    return url if is_http_url(url) else None
