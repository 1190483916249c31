"""What a program needs to see of its own installation, when that is not among the system's folders."""

import os
from pathlib import Path

_MAX_LINKS = 16
_LANDMARKS = ("pyvenv.cfg", "lib/python3*/os.py", "include/node/node.h", "lib/node_modules/npm")
PARTS = ("bin", "lib", "lib64", "include", "pyvenv.cfg")
# People export keys in activation scripts, and bundlers write them into their caches.
_PERSONAL = {"bin": ("*[aA]ctivate*", ".env*"), "node_modules": (".cache", ".vite*", ".env*", ".npmrc")}


def needed_by(program: Path) -> list[Path]:
    """The code of each Python or Node installation that its links pass through; of any other program, itself.

    Never the whole of an installation's folder, which may be a project or `~/.local`.
    """
    needed: list[Path] = []
    for _ in range(_MAX_LINKS):
        prefix = program.parent.parent
        if program.parent.name == "bin" and any(any(prefix.glob(landmark)) for landmark in _LANDMARKS):
            needed += [prefix / part for part in PARTS]
        elif (program.parent.name == "bin" or needed) and program.is_file() and os.access(program, os.X_OK):
            needed.append(program)
        if not program.is_symlink():
            break
        program = Path(os.path.normpath(program.parent / program.readlink()))
    return needed


def personal_in(folder: Path) -> list[Path]:
    return [path for pattern in _PERSONAL.get(folder.name, ()) for path in folder.glob(pattern)]
