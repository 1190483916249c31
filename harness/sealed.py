"""An environment from which no real key, login or configuration can be seen."""

import os
import shutil
import sysconfig
from pathlib import Path

_NEEDED_ON_WINDOWS = ("SYSTEMROOT", "PATHEXT", "COMSPEC")
_GIT = shutil.which("git")


def sealed_environment(scratch):
    """PATH holds git and nothing else, so that no program of the user's can be found on it."""
    home, temp, programs = (Path(scratch) / name for name in ("home", "tmp", "bin"))
    for folder in (home, temp, programs):
        folder.mkdir(parents=True, exist_ok=True)
    if os.name == "nt":
        programs = Path(_GIT).parent
    elif not (programs / "git").exists():
        (programs / "git").symlink_to(_GIT)
    return {name: os.environ[name] for name in _NEEDED_ON_WINDOWS if name in os.environ} | {
        "PATH": str(programs),
        "LANG": "C.UTF-8",
        "GIT_CONFIG_NOSYSTEM": "1",
        **dict.fromkeys(("HOME", "USERPROFILE", "WIN_PD_OVERRIDE_LOCAL_APPDATA"), str(home)),
        **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(temp)),
    }


def installed(command):
    """The path of a command that was installed beside this Python."""
    return shutil.which(command, path=sysconfig.get_path("scripts"))
