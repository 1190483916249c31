"""Reads SARIF 2.1.0, which most linters and scanners can write. Each tool in the log is one reviewer."""

import re
from pathlib import Path

from crosscheck.errors import invalid_argument
from crosscheck.formats.claim import Batch, Claim
from crosscheck.formats.headline import title_and_rest
from crosscheck.formats.paths import is_absolute, path_of_uri
from crosscheck.formats.sarif_log import (
    ArtifactLocation,
    Log,
    Message,
    PhysicalLocation,
    Result,
    Rule,
    RuleReference,
    Run,
)
from crosscheck.formats.severity import Severity, severity_of_cvss
from crosscheck.formats.shapes import shaped
from crosscheck.formats.tally import Tallies, Tally

_PLACEHOLDER = re.compile(r"\{(\d{1,4})\}|\{\{|\}\}")
_LINK_TO_LOCATION = re.compile(r"(?<!\\)\[((?:[^\[\]\\]|\\.)*)\]\(\d+\)")


def parse_sarif(data: object, root: Path | None) -> list[Batch]:
    version = str(data.get("version", "2")) if isinstance(data, dict) else "2"
    if not version.startswith("2"):
        raise invalid_argument(f"This is SARIF {ascii(version[:20])[1:-1]}.", "Have the tool write SARIF 2.1.0.")
    runs = shaped(data, Log, "SARIF").runs
    if not runs:
        raise invalid_argument("This SARIF log has no runs, so no tool looked at the code.", "Run the tool again.")
    tallies = Tallies()
    for run in runs:
        _RunReader(run, root, tallies[run.tool.driver.name.strip() or "sarif"]).read()
    return tallies.batches()


class _RunReader:
    def __init__(self, run: Run, root: Path | None, tally: Tally) -> None:
        self._run = run
        self._root = root
        self._tally = tally
        self._rules = {rule.id: rule for each in (*run.tool.extensions, run.tool.driver) for rule in each.rules}
        self._levels = {
            self._rule(override.descriptor).id: override.configuration.level
            for invocation in run.invocations
            for override in invocation.rule_configuration_overrides
        }

    def read(self) -> None:
        self._tally.failure = self._tally.failure or _failure(self._run)
        for result in self._run.results or ():
            if why := _why_not_a_finding(result):
                self._tally.leave_out(why)
            else:
                self._tally.findings.append(result.properties.crosscheck or self._finding(result))

    def _finding(self, result: Result) -> Claim:
        index = max(result.rule_index, result.rule.index)
        rule = self._rule(RuleReference(result.rule_id or result.rule.id, index, result.rule.tool_component))
        title, rest = title_and_rest(self._text(result.message, rule))
        places = [each.physical_location for each in result.locations if each.physical_location]
        first, *others = places or [PhysicalLocation(result.analysis_target)]
        also = ", ".join(f"{self._file(each.artifact_location)}:{each.region.start_line or 1}" for each in others)
        tags = rule.properties.tags
        secure = rule.properties.security_severity or (isinstance(tags, list) and "security" in tags)
        return Claim(
            title=title or rule.id or "A result with no message",
            severity=self._severity(result, rule),
            category="security" if secure or result.properties.security_severity else "other",
            file=self._file(first.artifact_location),
            line=first.region.start_line if first.region.start_line > 0 else None,
            quote=first.region.snippet.text.replace("\r\n", "\n").strip("\n"),
            explanation="\n".join(filter(None, [rest, also and f"Also at {also}.", rule.id and f"Rule: {rule.id}"])),
            recommendation=next((fix.description.text for fix in result.fixes if fix.description.text), ""),
        )

    def _rule(self, reference: RuleReference) -> Rule:
        if reference.id and reference.id in self._rules:
            return self._rules[reference.id]
        tool, extension = self._run.tool, reference.tool_component.index
        rules = (tool.extensions[extension] if 0 <= extension < len(tool.extensions) else tool.driver).rules
        return rules[reference.index] if 0 <= reference.index < len(rules) else Rule(reference.id)

    def _text(self, message: Message | str, rule: Rule) -> str:
        if isinstance(message, str):
            message = Message(message)
        stored = rule.message_strings.get(message.id) or self._run.tool.driver.global_message_strings.get(message.id)
        text = message.text or message.markdown or (stored or rule.short_description).text
        arguments = message.arguments

        def filled(found: re.Match[str]) -> str:
            if found[1] is None:
                return found[0][0]
            return str(arguments[int(found[1])]) if int(found[1]) < len(arguments) else found[0]

        # Few tools double the braces of a message that is not a template, so there they are taken as they stand.
        return _LINK_TO_LOCATION.sub(r"\1", _PLACEHOLDER.sub(filled, text) if arguments or stored else text)

    def _severity(self, result: Result, rule: Rule) -> Severity:
        if scored := severity_of_cvss(result.properties.security_severity or rule.properties.security_severity or 0):
            return scored
        by_rule = self._levels.get(rule.id) or rule.default_configuration.level
        return self._tally.severity(result.level or (by_rule if result.kind.lower() == "fail" else "none"))

    def _file(self, location: ArtifactLocation) -> str | None:
        if not location.uri and 0 <= location.index < len(self._run.artifacts):
            location = self._run.artifacts[location.index].location
        if not location.uri:
            return None
        uri, bases = location.uri, dict(self._run.original_uri_base_ids)
        while not is_absolute(uri) and (base := bases.pop(location.uri_base_id, None)) and base.uri:
            longer = f"{base.uri.removesuffix('/')}/{uri}"
            if is_absolute(path_of_uri(longer, self._root) or ""):
                break  # a checkout somewhere else, where the relative name is the one that means something here
            uri, location = longer, base
        return path_of_uri(uri, self._root)


def _why_not_a_finding(result: Result) -> str | None:
    if result.kind.lower() in ("pass", "notapplicable"):
        return "checks that passed or did not apply"
    if result.baseline_state == "absent":
        return "fixed since the baseline"
    if result.suppressions and all(each.status == "accepted" for each in result.suppressions):
        return "suppressed"
    return None


def _failure(run: Run) -> str | None:
    for invocation in run.invocations:
        notifications = invocation.tool_configuration_notifications + invocation.tool_execution_notifications
        errors = [each.message.text for each in notifications if each.level == "error"]
        if not invocation.execution_successful:
            reason = next(filter(None, [*errors, invocation.exit_code_description]), "it gives no reason")
            return f"The tool says that it did not finish: {title_and_rest(reason)[0]}"
    if run.external_property_file_references.results:
        return "The log keeps results in other files, which crosscheck does not read."
    # SARIF tells an empty list of results from none at all, which means that the tool never started.
    return "The log has no results, not even an empty list." if run.results is None and not run.invocations else None
