"""The protocol's own clients, which are Node programs: their pinned versions and where they are installed."""

import sys
from pathlib import Path

PACKAGES = ("@modelcontextprotocol/conformance@0.1.16", "@modelcontextprotocol/inspector@2.12.0")
NODE = "nodejs=24.16.0"
FOLDER = Path(sys.prefix, "real-mcp")
NODE_FOLDER = FOLDER / "node"
INSIDE = "CROSSCHECK_TEST_REAL_MCP"


def command(name):
    return [NODE_FOLDER / "bin" / "node", FOLDER / "node_modules" / ".bin" / name]
