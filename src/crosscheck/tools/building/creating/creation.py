"""The result of `create` and `create_cheap`."""

from typing import Literal

from crosscheck.engine.result import ModelResult, Outcome
from crosscheck.reviews.result import Review
from crosscheck.tools.building.creating.documents import Document
from crosscheck.tools.building.creating.writing import Artifact
from crosscheck.tools.building.orchestrating.execution import NodeResult
from crosscheck.tools.building.orchestrating.graph import Dag
from crosscheck.tools.building.orchestrating.orchestrate import Orchestration
from crosscheck.tools.checking.auditing.audit import Audit
from crosscheck.tools.deliberation.confer import Conference

Status = Literal["success", "audit_failed", "audit_failed_after_retry", "audit_inconclusive", "plan_only", "error"]


class Creation(ModelResult, frozen=True):
    status: Status
    instruction: str
    session_id: str
    providers: list[str]
    moderator: str
    cheap_mode: bool
    final: str = ""
    artifacts: list[Artifact] = []
    attempts: int = 1
    missing: list[str] = []
    documents_ingested: list[Document] = []
    scope_summary: str = ""
    scope: Conference | None = None
    dag: Dag | None = None
    nodes: list[NodeResult] = []
    review: Review | None = None
    audit: Audit | None = None
    plan_only_estimate: Orchestration | None = None

    @property
    def outcome(self) -> Outcome:
        if self.status in ("audit_failed", "audit_failed_after_retry"):
            return "negative"
        is_whole = self.status in ("success", "plan_only") and not any(each.error for each in self.documents_ingested)
        return "ok" if is_whole else "incomplete"
