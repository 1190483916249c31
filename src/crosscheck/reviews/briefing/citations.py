"""Looks up, in the repository, the files and symbols that a plan cites, and the tests of a change's files."""

import re
from collections.abc import Iterable

from crosscheck.engine.fan_out import together
from crosscheck.reviews.asking.parts import tested_stem
from crosscheck.reviews.briefing.brief import Background
from crosscheck.reviews.subjects.excerpt import heading, numbered_change
from crosscheck.reviews.subjects.skipping import RUN_ID
from crosscheck.reviews.subjects.source_file import SourceFile
from crosscheck.reviews.subjects.subject import Subject

MAX_CITED_PATHS = 60
MAX_CITED_SYMBOLS = 24
MAX_TEST_CHARACTERS = 90_000

_OUTLINE_LINES = 25
_PLACES_PER_SYMBOL = 4
_PATH = re.compile(r"(?<![\w/:.@-])(?:\./)?((?:[\w.-]{1,80}/){1,12}[\w.-]{1,80}\.[A-Za-z]\w{0,7})(?![\w/])")
_CODE_SPAN = re.compile(r"(?<!`)`([^`\n]{3,100})`(?!`)")
_FILE_NAME = re.compile(r"[\w-]+\.(py|js|jsx|ts|tsx|go|rs|rb|java|kt|cs|c|h|cpp|php|swift|sql|sh|md|json|toml|ya?ml)")
_SYMBOL = re.compile(r"(?:[A-Za-z_]\w*(?:\.|::))*([A-Za-z_]\w{2,})(?:\(.*\))?")


async def cited(subject: Subject) -> list[Background]:
    text = "\n".join(line for file in subject.files.values() for line in file.lines)
    spans = _CODE_SPAN.findall(text)
    paths = list(dict.fromkeys([*_PATH.findall(text), *filter(_FILE_NAME.fullmatch, spans)]))
    symbols = (_SYMBOL.fullmatch(span) for span in spans if not _FILE_NAME.fullmatch(span))
    names = list(dict.fromkeys(symbol[1] for symbol in symbols if symbol))
    if not (paths or names) or not subject.has_repository:
        return []
    found = await _files(subject, paths[:MAX_CITED_PATHS])
    found += await together(_symbol(subject, name) for name in names[:MAX_CITED_SYMBOLS])
    if rest := paths[MAX_CITED_PATHS:] + names[MAX_CITED_SYMBOLS:]:
        found.append(f"Not looked up: {', '.join(rest[:100])}{', and more' if rest[100:] else ''}")
    introduction = "crosscheck looked up the files and symbols that the plan cites, in the repository as it is now:"
    brief = "\n".join(entry.partition("\n")[0] for entry in found)
    return [Background(name="citations", introduction=introduction, text="\n".join(found), trim_order=5, shorter=brief)]


async def existing_tests(subject: Subject) -> list[Background]:
    """Tests that are named after a changed file. Without them, all that the change leaves alone would seem untested."""
    stems = {path.rpartition("/")[2].partition(".")[0] for path in subject.files}
    paths = [path for path in await subject.all_paths() if tested_stem(path) in stems and path not in subject.files]
    await subject.load(paths[:MAX_CITED_PATHS])
    shown, left_out, room = [], paths[MAX_CITED_PATHS:], MAX_TEST_CHARACTERS
    for file in filter(None, map(subject.file, paths[:MAX_CITED_PATHS])):
        text = "\n".join([heading(file), *numbered_change(file)])
        if len(text) > room:
            left_out.append(file.path)
        else:
            shown.append(text)
            room -= len(text)
    shown += [f"Too long to show: {', '.join(left_out[:100])}"] if left_out else []
    introduction = "Tests that the change leaves as they are, and that are named after its files:"
    return (
        [Background(name="existing tests", introduction=introduction, text="\n\n".join(shown), trim_order=1)]
        if shown
        else []
    )


async def _files(subject: Subject, cited_paths: list[str]) -> list[str]:
    by_name: dict[str, list[str]] = {}
    for path in await subject.all_paths():
        by_name.setdefault(path.rpartition("/")[2], []).append(path)
    meant = {}
    for path in cited_paths:
        namesakes = by_name.get(path.rpartition("/")[2], [])
        meant[path] = [path] if path in namesakes else [each for each in namesakes if each.endswith(f"/{path}")]
    await subject.load(found[0] for found in meant.values() if len(found) == 1)
    return [_describe(subject, path, found, by_name.get(path.rpartition("/")[2], [])) for path, found in meant.items()]


def _describe(subject: Subject, path: str, found: list[str], namesakes: list[str]) -> str:
    if not found:
        return f"{path}: no such file" + (f"; there is {', '.join(namesakes[:3])}" if namesakes else "")
    if len(found) > 1:
        return f"{path}: could be {', '.join(found[:5])}"
    file = subject.file(found[0])
    if file is None or file.path in subject.files:
        return f"{found[0]}: exists"
    outline = file.definitions()
    more = ["    (and more)"] if outline[_OUTLINE_LINES:] else []
    return "\n".join([f"{file.path}: exists, {len(file.lines)} lines", *_listed(file, outline[:_OUTLINE_LINES]), *more])


async def _symbol(subject: Subject, name: str) -> str:
    word = re.compile(rf"\b{name}\b")
    files, complete = await subject.files_holding(name, whole_word=True, among=_is_code)
    places = [
        (file, row)
        for file in files
        if file.path not in subject.files
        for row, line in enumerate(file.lines)
        if word.search(line)
    ]
    if not places:
        return f"{name}: {'nowhere in the code' if complete else 'too common to look up'}"
    places.sort(key=lambda place: not place[0].is_definition(place[1]))
    lines = [line for file, row in places[:_PLACES_PER_SYMBOL] for line in _listed(file, [row])]
    return "\n".join([f"{name}: found in {places[0][0].path}", *lines])


def _is_code(path: str) -> bool:
    """Plans, notes and our own reviews of them name what does not exist yet."""
    return not re.search(rf"(^|/)(\.planning|{RUN_ID})/|\.(md|mdx|rst|txt|adoc)$", path, re.IGNORECASE)


def _listed(file: SourceFile, rows: Iterable[int]) -> list[str]:
    return [f"    {file.path}:{row + 1}: {file.lines[row].strip()[:160]}" for row in rows]
