"""The parts of a SARIF 2.1.0 log that crosscheck reads."""

from msgspec import Struct, field

from crosscheck.formats.claim import Claim


class _Object(Struct, frozen=True, rename="camel"):
    pass


class Message(_Object, frozen=True):
    text: str = ""
    markdown: str = ""
    id: str = ""
    arguments: list[str | int | float] = []


class Properties(_Object, frozen=True):
    security_severity: object = field(default=None, name="security-severity")
    tags: object = None
    crosscheck: Claim | None = None
    """In our own logs: the finding exactly as it was."""

    def __post_init__(self) -> None:
        if (own := self.crosscheck) and not (own.title.strip() and (own.line is None or own.line > 0)):
            raise ValueError("`crosscheck` has a blank title, or a line before the first")


class Configuration(_Object, frozen=True):
    level: str = ""


class Rule(_Object, frozen=True):
    id: str = ""
    short_description: Message = Message()
    message_strings: dict[str, Message] = {}
    default_configuration: Configuration = Configuration()
    properties: Properties = Properties()


class Component(_Object, frozen=True):
    name: str
    rules: list[Rule] = []
    global_message_strings: dict[str, Message] = {}


class Tool(_Object, frozen=True):
    driver: Component
    extensions: list[Component] = []


class ComponentReference(_Object, frozen=True):
    index: int = -1


class RuleReference(_Object, frozen=True):
    id: str = ""
    index: int = -1
    tool_component: ComponentReference = ComponentReference()


class ArtifactLocation(_Object, frozen=True):
    uri: str = ""
    uri_base_id: str = ""
    index: int = -1


class Artifact(_Object, frozen=True):
    location: ArtifactLocation = ArtifactLocation()


class Region(_Object, frozen=True):
    start_line: int = 0
    snippet: Message = Message()


class PhysicalLocation(_Object, frozen=True):
    artifact_location: ArtifactLocation = ArtifactLocation()
    region: Region = Region()


class Location(_Object, frozen=True):
    physical_location: PhysicalLocation | None = None


class Suppression(_Object, frozen=True):
    status: str = "accepted"


class Fix(_Object, frozen=True):
    description: Message = Message()


class Result(_Object, frozen=True):
    message: Message | str = ""
    rule_id: str = ""
    rule_index: int = -1
    rule: RuleReference = RuleReference()
    kind: str = "fail"
    level: str = ""
    baseline_state: str = ""
    locations: list[Location] = []
    analysis_target: ArtifactLocation = ArtifactLocation()
    suppressions: list[Suppression] = []
    fixes: list[Fix] = []
    properties: Properties = Properties()


class Notification(_Object, frozen=True):
    level: str = "warning"
    message: Message = Message()


class Override(_Object, frozen=True):
    descriptor: RuleReference
    configuration: Configuration


class Invocation(_Object, frozen=True):
    execution_successful: bool = True
    exit_code_description: str = ""
    tool_execution_notifications: list[Notification] = []
    tool_configuration_notifications: list[Notification] = []
    rule_configuration_overrides: list[Override] = []


class ExternalFiles(_Object, frozen=True):
    results: list[object] = []


class Run(_Object, frozen=True):
    tool: Tool
    results: list[Result] | None = None
    invocations: list[Invocation] = []
    artifacts: list[Artifact] = []
    original_uri_base_ids: dict[str, ArtifactLocation] = {}
    external_property_file_references: ExternalFiles = ExternalFiles()


class Log(_Object, frozen=True):
    runs: list[Run]
