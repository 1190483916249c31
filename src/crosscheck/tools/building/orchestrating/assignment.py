"""What the planner, the workers and the moderator are shown. What a model wrote is always inside a fence."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from crosscheck.backends.backend import Prompt
from crosscheck.engine.prompting import fence, prompts_beside
from crosscheck.engine.wording import paragraphs
from crosscheck.tools.building.orchestrating.graph import Node

_instructions = prompts_beside(__file__)


class Assignment(Struct, frozen=True):
    goal: str
    context: str
    reactive: bool

    def for_planner(self, most_nodes: int, most_depth: int) -> Prompt:
        limits = f"Use at most {most_nodes} nodes, with at most {most_depth} of them in any chain."
        return self._prompt(["plan"], limits)

    def for_worker(self, node: Node, inputs: Mapping[str, str]) -> Prompt:
        role = f"role: {node.role}\n" if node.role else ""
        task = fence("SUBTASK", f"id: {node.id}\n{role}\n{node.task}")
        return self._prompt(["work", "signals"] if self.reactive else ["work"], *_outputs(inputs), task)

    def for_moderator(self, nodes: Sequence[Node], outputs: Mapping[str, str]) -> Prompt:
        tasks = "" if self.goal else fence("TASKS", "\n".join(f"{node.id}: {node.task}" for node in nodes))
        return self._prompt(["recombine"], tasks, *_outputs(outputs))

    def _prompt(self, instructions: list[str], *own: str) -> Prompt:
        """What all nodes share comes first, where a vendor's prompt cache can use it."""
        shared = [self.context and fence("CONTEXT", self.context), self.goal and f"The goal:\n{self.goal}"]
        system = _instructions(*instructions, "material")
        return Prompt(system, paragraphs(*shared, *own))


def _outputs(outputs: Mapping[str, str]) -> list[str]:
    return [fence("OUTPUT", f"id: {id_}\n\n{text}") for id_, text in outputs.items()]
