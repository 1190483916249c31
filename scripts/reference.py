"""Rewrites the generated parts of the docs, which stand between `<!-- generated: NAME -->` and `<!-- end -->`."""

import json
import re
from pathlib import Path

import click
import msgspec
from msgspec import inspect

from crosscheck.backends.vendors import VENDORS
from crosscheck.cli.main import crosscheck
from crosscheck.errors import ErrorCode
from crosscheck.settings.model import Settings
from crosscheck.tools import catalog

DOCS = Path(__file__).resolve().parents[1] / "docs"


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def commands():
    context = click.Context(crosscheck)
    sections = []
    for name, command in _leaves(crosscheck, context):
        tool = name.replace("-", "_")
        fields = catalog.load(tool).input_schema["properties"] if tool in catalog.MODULE_BY_OPERATION else None
        rows = [_option_row(option, fields or {}) for option in command.params if not getattr(option, "hidden", False)]
        section = [f"## {name}", command.help + ("\n\nCommand line only." if fields is None else "")]
        if rows and fields is None:
            section.append(table(["Option", "Meaning"], [[row[0], row[2]] for row in rows]))
        elif rows:
            section.append(table(["Command line", "MCP and Python", "Meaning"], rows))
        sections.append("\n\n".join(section))
    return "\n\n".join(sections)


def _leaves(group, context, prefix=""):
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        is_group = isinstance(command, click.Group)
        yield from _leaves(command, context, f"{name} ") if is_group else [(prefix + name, command)]


def _option_row(option, fields):
    field = fields.get(option.name)
    flag = option.name.upper() if isinstance(option, click.Argument) else option.opts[0]
    meaning = field["description"] if field else getattr(option, "help", None) or ""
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
        [f"`{each.name}`", f"`{each.key_variable}`", *(f"`{model}`" for model in each.models), f"`{each.base_url}`"]
        for each in VENDORS
    ]
    return table(["Provider", "Key", "Default model", "Second seat", "Base address"], rows)


def error_codes():
    return ", ".join(f"`{code}`" for code in ErrorCode) + "."


GENERATORS = {generator.__name__: generator for generator in (commands, settings, vendors, error_codes)}


def regenerated(text):
    block = r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)"
    return re.sub(block, lambda match: f"{match[1]}{GENERATORS[match[2]]()}\n{match[3]}", text, flags=re.DOTALL)


if __name__ == "__main__":
    for page in DOCS.glob("*.md"):
        page.write_text(regenerated(page.read_text(encoding="utf-8")), encoding="utf-8")
