"""Takes the README's two pictures from real runs of `crosscheck demo`. Needs Chromium on PATH, and a POSIX system.

python -m scripts.screenshots
"""

import contextlib
import io
import os
import pty
import subprocess
import sys
import tempfile
import termios
from pathlib import Path

import msgspec
from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

from crosscheck.reviews.documents.html import report_html
from crosscheck.reviews.result import Review
from harness.sealed import installed, sealed_environment
from tests.browser.chromium import MISSING, PROGRAM, chromium

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
COLUMNS = 110

# Black, red, green, yellow, blue, magenta, cyan, white.
PALETTE = ["161a21", "ff7f8c", "58d392", "eec255", "82b4ff", "c7a0ff", "7fd6e6", "e8ebf1"]
WINDOW = """<!doctype html><meta charset="utf-8">
<pre style="display: inline-block; margin: 0; padding: 22px 26px; border-radius: 12px; background: {background};
  color: {foreground}; font: 14px/1.45 ui-monospace, Menlo, 'DejaVu Sans Mono', monospace">{code}</pre>"""


def demo(scratch, *arguments, stdout):
    """Started in the folder where it builds its repository, so that the paths it prints are relative."""
    env = sealed_environment(scratch) | {"TERM": "xterm-256color"}
    argv = [installed("crosscheck"), "demo", *arguments]
    return subprocess.Popen(
        argv, cwd=env["TMPDIR"], env=env, stdin=subprocess.DEVNULL, stdout=stdout, stderr=subprocess.DEVNULL
    )


def require_success(process):
    if process.returncode:
        sys.exit(f"crosscheck demo exited with {process.returncode}.")


def terminal_page(scratch):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (50, COLUMNS))
    written = b""
    with demo(scratch, stdout=theirs) as process, os.fdopen(ours, "rb", buffering=0) as terminal:
        os.close(theirs)
        with contextlib.suppress(OSError):  # how Linux says that the other end has closed
            while chunk := terminal.read(4096):
                written += chunk
    require_success(process)
    output = written.decode().replace("\r\n", "\n").rstrip()
    console = Console(record=True, file=io.StringIO())
    console.print(Text.from_ansi(f"$ crosscheck demo\n\n{output}"), soft_wrap=True, end="")
    colours = [tuple(bytes.fromhex(colour)) for colour in PALETTE]
    theme = TerminalTheme(colours[0], colours[-1], colours)
    return console.export_html(theme=theme, code_format=WINDOW, inline_styles=True)


def report_page(scratch):
    with demo(scratch, "--json", stdout=subprocess.PIPE) as process:
        printed = process.stdout.read()
    require_success(process)
    return report_html(msgspec.json.decode(printed, type=Review))


def main():
    if PROGRAM is None:
        sys.exit(MISSING)
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        scratch = Path(folder).resolve()
        options = {"viewport": {"width": 1180, "height": 1200}, "color_scheme": "light"}

        page = browser.new_page(**options)
        page.set_content(terminal_page(scratch))
        page.locator("pre").screenshot(path=IMAGES / "terminal.png", omit_background=True)

        page = browser.new_page(**options)
        page.set_content(report_page(scratch))
        page.wait_for_selector(".finding .keyword")
        first = page.locator(".finding").first.bounding_box()
        clip = {"x": 0, "y": 0, "width": options["viewport"]["width"], "height": first["y"] + first["height"] + 9}
        page.screenshot(path=IMAGES / "report.png", clip=clip)


if __name__ == "__main__":
    main()
