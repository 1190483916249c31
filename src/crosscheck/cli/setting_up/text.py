"""The terminal views of the set-up commands."""

import json
import textwrap
from typing import TYPE_CHECKING

from crosscheck.engine.panel import HOW_TO_GET_A_PROVIDER
from crosscheck.engine.wording import names
from crosscheck.render.page import Page
from crosscheck.render.tools.footer import show_warnings
from crosscheck.settings.keys import dotted, leaves

if TYPE_CHECKING:
    from crosscheck.cli.setting_up.assignment import RoleList, Setup
    from crosscheck.cli.setting_up.changing import Edit
    from crosscheck.cli.setting_up.checkup import Checkup
    from crosscheck.cli.setting_up.detection import Detection, Provider
    from crosscheck.cli.setting_up.effective import EffectiveSettings
    from crosscheck.cli.setting_up.user_file import Location

Styled = tuple[str, str]

_HEADINGS = {"cli": "Agent CLIs", "api": "APIs", "local": "Local servers"}
_MARKS = {"ok": ("✓ ", "good"), "warning": ("! ", "worry bold"), "problem": ("✗ ", "bad bold")}


def show_detection(page: Page, result: "Detection") -> None:
    _providers(page, result.providers)
    show_warnings(page, result.warnings)
    _panel(page, result.default_panel)


def show_checkup(page: Page, result: "Checkup") -> None:
    width = max(len(check.name) for check in result.checks)
    for check in result.checks:
        detail = check.detail, "dim" if check.status == "ok" else ""
        _row(page, _MARKS[check.status], (check.name.ljust(width), "bold"), detail, (check.remedy or "", "link"))
    page.gap()
    if problems := sum(check.status == "problem" for check in result.checks):
        page.line((f"{problems} problem{'s' * (problems > 1)} to fix.", "bad bold"))
    else:
        untried = "" if result.live else "No model was called; `crosscheck doctor --live` tries each."
        page.line(("Ready.", "good bold"))
        page.paragraph(untried, "dim")


def show_roles(page: Page, result: "RoleList") -> None:
    for role, holder in result.roles.items():
        follows = "  (follows code)" if role == "security" else ""
        page.line(f"{role:<10}", (holder, "bold") if holder else ("the default panel", "dim"), (follows, "dim"))
    page.gap()
    unavailable = [f"{name} cannot be used now: {why.rstrip('.')}." for name, why in result.unavailable.items()]
    show_warnings(page, [*unavailable, *result.warnings])
    if result.tool == "roles" and not any(result.roles.values()):
        page.paragraph("`crosscheck detect` shows the default panel, and `crosscheck setup` gives out roles.", "dim")


def show_setup(page: Page, result: "Setup") -> None:
    if result.detected:
        _providers(page, [each for each in result.detected.providers if each.available or each.path])
        page.line(("Roles", "bold"))
    show_roles(page, result)
    if result.tests_enabled:
        page.paragraph("`review tests` runs a project's tests.commands, once you approve them with `crosscheck trust`.")
    page.gap()
    if result.detected is None:
        page.line(("Saved", "good bold"), f" in {result.saved_to}")
        return
    _panel(page, result.detected.default_panel)
    if result.choices:
        page.gap()
        page.paragraph(f"Roles are optional. To give one to a single reviewer, choose from {names(result.choices)}:")
        page.line((f"  crosscheck setup --code {result.choices[0]}", "link"), ("   (or --plan, --tests)", "dim"))


def show_settings(page: Page, result: "EffectiveSettings") -> None:
    page.line((f"# Your file is {result.path}", "dim"))
    for key, value in leaves(result.settings):
        source = result.sources[dotted(key)]
        if value is None:
            page.line((f"# {dotted(key)} is not set", "dim"))
        elif source == "default":
            page.line(f"{dotted(key)} = {_as_toml(value)}")
        else:
            page.line((f"{dotted(key)} = {_as_toml(value)}", "bold"), (f"  # {source}", "link"))
    for warning in result.warnings:
        page.line((f"# {warning}", "worry"))


def show_location(page: Page, result: "Location") -> None:
    page.line(result.path)


def show_change(page: Page, result: "Edit") -> None:
    if result.value is None:
        page.line((result.key, "bold"), f" {'was removed from' if result.changed else 'is not set in'} {result.path}")
        return
    table = result.value if isinstance(result.value, dict) else {}
    for key, value in leaves(table) if table else [((), result.value)]:
        page.line((f"{'.'.join(filter(None, [result.key, dotted(key)]))} = {_as_toml(value)}", "bold"))
    page.line((f"{'Saved' if result.changed else 'Already so'} in {result.path}", "dim"))
    show_warnings(page, result.warnings)


def _providers(page: Page, providers: "list[Provider]") -> None:
    width = max((len(provider.name) for provider in providers), default=0)
    for kind, heading in _HEADINGS.items():
        if group := [provider for provider in providers if provider.kind == kind]:
            page.line((heading, "bold"))
        for each in group:
            login = {True: "logged in", False: "not logged in" if each.available else None, None: None}[each.logged_in]
            facts = " · ".join(filter(None, [each.version, login, each.model if each.available else None, each.path]))
            mark = ("● ", "good") if each.on_default_panel else ("○ ", "good") if each.available else ("· ", "dim")
            name = each.name.ljust(width), "bold" if each.available else ""
            why = each.reason or each.note or "", "worry" if each.reason and each.path else "dim"
            _row(page, mark, name, (facts, ""), why)
        page.gap()


def _panel(page: Page, members: list[str]) -> None:
    if members:
        page.paragraph(f"{names(members)}.", lead=("Default panel: ", "good bold"))
    else:
        page.paragraph(HOW_TO_GET_A_PROVIDER, lead=("Nobody can review yet. ", "bad bold"))


def _row(page: Page, mark: Styled, name: Styled, *paragraphs: Styled) -> None:
    """A name, with text that wraps in a column beside it."""
    indent = len(mark[0]) + len(name[0]) + 2
    room = max(page.width - indent, 30)
    lines = [
        (line, style)
        for text, style in paragraphs
        for line in textwrap.wrap(text, room, break_long_words=False, break_on_hyphens=False)
    ]
    page.line(mark, name, "  ", *lines[:1])
    for line in lines[1:]:
        page.line(" " * indent, line)


def _as_toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
