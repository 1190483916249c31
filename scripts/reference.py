"""Rewrites the generated parts of the docs, which stand between `<!-- generated: NAME -->` and `<!-- end -->`."""

import json
import re
from inspect import cleandoc
from pathlib import Path

import click
import msgspec
from msgspec import inspect

import crosscheck as package
from crosscheck.backends.vendors import VENDORS
from crosscheck.cli.main import crosscheck
from crosscheck.engine.arguments import PanelArgs
from crosscheck.engine.result import ModelResult, Result
from crosscheck.errors import ErrorCode
from crosscheck.settings.model import Settings
from crosscheck.tools import catalog

DOCS = Path(__file__).resolve().parents[1] / "docs"
STUB = DOCS.parent / "src/crosscheck/__init__.pyi"
_COLUMNS = ["Command line", "MCP and Python", "Meaning"]
_SHARED = tuple(f"`{name}`" for name in PanelArgs.__annotations__)


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def commands():
    leaves = dict(_leaves(crosscheck, click.Context(crosscheck)))
    shared = [row for row in _rows("confer", leaves["confer"]) if row[1].startswith(_SHARED)]
    sections = [
        "## What the tools share",
        "The tools that call models take these. Those that seat a panel also take the last three.",
        table(_COLUMNS, shared),
        f"Every result has {_fields(Result)}. If it called models, it also has {_fields(ModelResult, Result)}.",
    ]
    for name, command in leaves.items():
        rows = _rows(name, command)
        if (tool := name.replace("-", "_")) not in catalog.entries():
            options = table(["Option", "Meaning"], [[row[0], row[2]] for row in rows]) if rows else ""
            sections += [f"## {name}", cleandoc(command.help), "Command line only.", options]
            continue
        result = catalog.load(tool).__signature__.return_annotation
        calls_models = issubclass(result, ModelResult)
        own = [row for row in rows if row[0] != "`--json`" and not (calls_models and row in shared)]
        sections += [f"## {name}", cleandoc(command.help), table(_COLUMNS, own) if own else ""]
        sections += [f"Result: {_fields(result, ModelResult if calls_models else Result)}."]
    return "\n\n".join(filter(None, sections))


def _fields(struct, base=None):
    inherited = base.__struct_fields__ if base else ()
    return ", ".join(
        f"`{field.encode_name}`" for field in msgspec.structs.fields(struct) if field.name not in inherited
    )


def _rows(name, command):
    tool, fields, helps = name.replace("-", "_"), {}, {}
    if tool in catalog.entries():
        signature = catalog.load(tool).signature
        fields, helps = signature.fields, {each.name: each.arg.help for each in signature.parameters}
    return [_option_row(option, fields, helps) for option in command.params if not getattr(option, "hidden", False)]


def _leaves(group, context, prefix=""):
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        is_group = isinstance(command, click.Group)
        yield from _leaves(command, context, f"{name} ") if is_group else [(prefix + name, command)]


def _option_row(option, fields, helps):
    field = fields.get(option.name)
    flag = option.name.upper() if isinstance(option, click.Argument) else option.opts[0]
    meaning = getattr(option, "help", None) or helps.get(option.name, "")
    if getattr(option, "show_default", False):
        meaning += f" Default: {json.dumps(option.default)}."
    if isinstance(option.type, click.Choice):
        meaning += " One of " + ", ".join(f"`{choice}`" for choice in option.type.choices) + "."
    meaning = re.sub(r"(?<![`\w])(\w+:<\w+>(?:\.\.<\w+>)?)", r"`\1`", meaning)
    return [f"`{flag}`", f"`{option.name}` ({field['type']})" if field else "", meaning]


def settings():
    return table(["Key", "Default", "Meaning"], _setting_rows(inspect.type_info(Settings), ""))


def _setting_rows(struct, prefix):
    for field in struct.fields:
        kind, key = field.type, prefix + field.name
        if isinstance(kind, inspect.DictType):
            yield from _setting_rows(kind.value_type, f"{key}.<name>.")
        elif isinstance(kind, inspect.StructType):
            yield from _setting_rows(kind, f"{key}.")
        else:
            key += ".<name>" if isinstance(kind.type, inspect.DictType) else ""
            unset = field.default is None or field.default is msgspec.NODEFAULT
            default = "required" if field.required else "" if unset else f"`{json.dumps(field.default)}`"
            yield [f"`{key}`", default, kind.extra_json_schema["description"]]


def vendors():
    rows = [
        [
            f"`{each.name}`",
            f"`{each.key_variable}`",
            *(f"`{list(each.models)[n]}`" for n in (0, min(1, len(each.models) - 1), -1)),
            f"`{each.base_url}`",
        ]
        for each in VENDORS
    ]
    return table(["Provider", "Key", "Default model", "Second seat, med tier", "Low tier", "Base address"], rows)


def error_codes():
    return ", ".join(f"`{code}`" for code in ErrorCode) + "."


def exports():
    """Type checkers cannot follow the package's lazy imports, so its stub spells them out."""
    places = {name: f"tools.{entry.group}.{entry.module}" for name, entry in catalog.entries().items()} | package._TYPES
    lines = (
        f"from crosscheck.{module} import {name} as {name}\n"
        for module, name in sorted(zip(places.values(), places, strict=True))
    )
    return f"# Written by `python3 scripts/dev.py docs`.\n{''.join(lines)}\n__version__: str\n"


GENERATORS = {generator.__name__: generator for generator in (commands, settings, vendors, error_codes)}


def regenerated(text):
    block = r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)"
    return re.sub(block, lambda match: f"{match[1]}{GENERATORS[match[2]]()}\n{match[3]}", text, flags=re.DOTALL)


if __name__ == "__main__":
    STUB.write_text(exports(), encoding="utf-8")
    for page in DOCS.glob("*.md"):
        page.write_text(regenerated(page.read_text(encoding="utf-8")), encoding="utf-8")
