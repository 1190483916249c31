"""Who holds each role."""

from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import asdict

from crosscheck.backends.backend import Probe
from crosscheck.backends.panelist import Panelist
from crosscheck.cli.setting_up import user_file
from crosscheck.cli.setting_up.detection import Detection, detect, probe_afresh, why_unusable
from crosscheck.cli.setting_up.naming import proper_name
from crosscheck.engine.panel import Wish, refuse_unrecognised, resolve
from crosscheck.engine.run import Run
from crosscheck.engine.shell import open_shell
from crosscheck.errors import CrosscheckError, ErrorCode, invalid_argument
from crosscheck.settings.model import provider_of


class RoleList(Struct, frozen=True, kw_only=True):
    tool: str
    roles: dict[str, str | None]
    unavailable: dict[str, str]
    """Holders who cannot be used now, with the reason."""
    warnings: list[str]


class Setup(RoleList, frozen=True, kw_only=True):
    tests_enabled: bool
    saved_to: str | None = None
    detected: Detection | None = None
    """When nothing was chosen."""
    choices: list[str] = []


async def current_roles(run: Run) -> RoleList:
    held = run.settings.roles
    roles = {"plan": held.plan, "code": held.code, "security": held.code, "tests": held.tests}
    unavailable: dict[str, str] = {}
    for holder in dict.fromkeys(filter(None, roles.values())):
        panel = await resolve(run, Wish(names=[holder], diff_only=True, models=run.settings.review.models))
        unavailable |= panel.left_out
    if any(roles.values()) and run.settings.review.default_reviewers:
        run.warn("review.default_reviewers is set, and it outranks the roles.")
    return RoleList(tool=run.tool, roles=roles, unavailable=unavailable, warnings=run.warnings)


async def set_up(run: Run, chosen: Mapping[str, str], enable_tests: bool | None) -> Setup:
    """Saves all of the choices or none."""
    if not chosen and enable_tests is None:
        detected = await detect(run)
        choices = [each.name for each in detected.providers if each.available and each.read_only]
        roles = asdict(await current_roles(run))
        return Setup(**roles, tests_enabled=run.settings.tests.enabled, detected=detected, choices=choices)
    draft = user_file.Draft(run)
    current = draft.preview()
    holders = {role: proper_name(current, name) for role, name in chosen.items()}
    unknown = [name for name in holders.values() if provider_of(name) not in current.backends]
    refuse_unrecognised(current, unknown)
    names = list(dict.fromkeys(holders.values()))
    seats = dict(zip(names, await probe_afresh(current, names), strict=True))
    for role, name in holders.items():
        _refuse_if_unfit(current, role, *seats[name])
    draft.change({("roles", role): name for role, name in holders.items()})
    if enable_tests:
        await open_shell(current)  # refuses, with the remedy, if they could not run
    if enable_tests is not None:
        draft.change({("tests", "enabled"): enable_tests})
    draft.save()
    saved = draft.preview()
    return Setup(
        **asdict(await current_roles(saved)), tests_enabled=saved.settings.tests.enabled, saved_to=str(draft.path)
    )


def _refuse_if_unfit(run: Run, role: str, panelist: Panelist, probe: Probe) -> None:
    name, traits = panelist.name, panelist.backend.traits
    advice = "Nothing was saved. `crosscheck setup` with no options shows who you can choose."
    if not traits.read_only:
        raise invalid_argument(f"{name} cannot hold a role, since nothing dependable keeps it read-only.", advice)
    if role == "plan" and traits.evidence_class == "diff-only":
        raise invalid_argument(f"{name} takes no prompt, so it cannot review a plan.", advice)
    if problem := why_unusable(run, panelist, probe):
        raise CrosscheckError(ErrorCode.NO_PROVIDERS_AVAILABLE, f"Cannot use {name}: {problem.rstrip('.')}.", advice)
