"""The few git attributes that matter here. `git check-attr` would read the changed files, not the base's."""

import re
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath

from msgspec import Struct

_ENCRYPTING = ("git-crypt", "crypt")


class _Rule(Struct, frozen=True):
    folder: str
    pattern: re.Pattern[str]
    value: str


def attribute_files(paths: Iterable[str]) -> list[str]:
    """Every file that could give these paths an attribute, the outermost first."""
    folders = {
        folder
        for parent in {path.rpartition("/")[0] for path in paths}
        for folder in PurePosixPath(parent, "_").parents
    }
    return sorted((str(folder / ".gitattributes") for folder in folders), key=lambda name: (name.count("/"), name))


class Attributes:
    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._rules: dict[str, list[_Rule]] = {"filter": [], "linguist-generated": []}
        for name, content in files.items():
            for line in content.decode("utf-8-sig", "replace").splitlines():
                self._add(name.removesuffix(".gitattributes"), line)

    def is_generated(self, path: str) -> bool:
        return self._value("linguist-generated", path) == "true"

    def is_in_lfs(self, path: str) -> bool:
        return self._value("filter", path) == "lfs"

    def is_encrypted(self, path: str) -> bool:
        """By git-crypt or transcrypt, whose filters carry the name of the key when there are several."""
        return self._value("filter", path).startswith(_ENCRYPTING)

    def encrypted_among(self, paths: Iterable[str]) -> set[str]:
        if not any(rule.value.startswith(_ENCRYPTING) for rule in self._rules["filter"]):
            return set()
        return {path for path in paths if self.is_encrypted(path)}

    def _add(self, folder: str, line: str) -> None:
        if not (parts := re.match(r'\s*(?:"([^"]+)"|([^\s#!]\S*))\s(.*)', line)):
            return
        for attribute in parts[3].split():
            name, _, value = attribute.lstrip("-!").partition("=")
            if name in self._rules and (pattern := _compile(parts[1] or parts[2])):
                self._rules[name].append(_Rule(folder, pattern, "" if attribute[0] in "-!" else value or "true"))

    def _value(self, attribute: str, path: str) -> str:
        for rule in reversed(self._rules[attribute]):
            match = path.startswith(rule.folder) and rule.pattern.search(path.removeprefix(rule.folder))
            # Unlike an ignore rule, an attribute that matches a folder says nothing of the files in it.
            if match and not match.groupdict().get("ps_d"):
                return rule.value
        return ""


def _compile(pattern: str) -> re.Pattern[str] | None:
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    try:
        return GitIgnoreSpecPattern(pattern).regex
    except (ValueError, re.error):
        return None
