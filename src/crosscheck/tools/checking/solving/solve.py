"""Propose, verify, retry."""

from collections import deque
from pathlib import Path
from typing import Annotated, Unpack

from msgspec import Meta, Struct
from msgspec.structs import replace

from crosscheck.backends.backend import Prompt
from crosscheck.backends.panelist import Panelist
from crosscheck.engine import session
from crosscheck.engine.answer import Answer, as_answer, require_an_answer
from crosscheck.engine.arguments import Arg, Context, PanelArgs, PathText, Text
from crosscheck.engine.estimate import announce
from crosscheck.engine.operation import operation
from crosscheck.engine.private_files import refuse_private
from crosscheck.engine.prompting import fence, prompts_beside
from crosscheck.engine.result import ModelResult, Outcome
from crosscheck.engine.router import record_outcome
from crosscheck.engine.run import Run
from crosscheck.engine.seating import seat_panel
from crosscheck.engine.structured import TEXT
from crosscheck.engine.wording import paragraphs
from crosscheck.errors import CrosscheckError, too_large
from crosscheck.system.files import write_atomically
from crosscheck.tools.checking.solving.patching import NoPatchError, patch_for
from crosscheck.tools.checking.solving.verifier import Referee, Verification, Verifier
from crosscheck.tools.targets.target import Target
from crosscheck.tools.targets.unwrapping import proposal_in

_instructions = prompts_beside(__file__)
_BYTES_PER_TOKEN = 4
_NOT_THE_FILE = "The reply is not the file alone. Put all of it, and nothing else, between two lines of four backticks."


class Attempt(Struct, frozen=True):
    attempt: int
    provider: str
    model: str | None
    proposal: str | None = None
    verification: Verification | None = None
    error: str | None = None
    """Why the model gave no proposal."""


class Solution(ModelResult, frozen=True):
    problem: str
    solved: bool
    attempts: list[Attempt]
    final_proposal: str | None = None
    """Only one that passed."""
    winning_provider: str | None = None
    target_path: str | None = None
    patch: str | None = None
    """Empty when the file is already the solution."""
    patch_path: str | None = None

    @property
    def outcome(self) -> Outcome:
        if self.solved:
            return "incomplete" if self.target_path and self.patch is None else "ok"
        return (
            "negative"
            if all(each.verification and each.verification.reason for each in self.attempts)
            else "incomplete"
        )


@operation("adds")
async def solve(
    run: Run,
    problem: Annotated[
        Text, Arg("The problem, with the form that its answer must have.", "", positional=True, stdin=True)
    ],
    *,
    verifier: Annotated[
        Verifier,
        Arg("A command that gets each proposal on stdin, or a pattern.", "cmd gets it on stdin, and no project files."),
    ],
    context: Context = None,
    max_attempts: Annotated[Annotated[int, Meta(ge=1, le=20)], Arg("At most 20.", "", metavar="N")] = 3,
    target_path: Annotated[
        PathText | None,
        Arg(
            "The file that the solution is for. You get a patch; it is not changed.",
            "Get a patch for it.",
            metavar="FILE",
        ),
    ] = None,
    **_: Unpack[PanelArgs],
) -> Solution:
    """Have models try in turn until a proposal passes a verifier."""
    target = Target.read(run, target_path) if target_path else None
    referee, panel = await Referee.appoint(run, verifier), await seat_panel(run)
    if target:
        await refuse_private(run, [target.path])
        _require_room(run, target, panel)
    prompt = Prompt(_instructions("solve"), _briefing(run, problem, context, target, verifier))
    await announce(run, panel[:max_attempts], prompt, TEXT)

    waiting, attempts, answers = deque(panel), list[Attempt](), list[Answer]()
    while waiting and len(attempts) < max_attempts and not run.tripped:
        panelist, number = waiting.popleft(), len(attempts) + 1
        asked = Prompt(prompt.system, prompt.user + _feedback(attempts))
        answer = as_answer(panelist, await run.ask(panelist, asked, TEXT, purpose="solve", task=f"attempt {number}"))
        answers.append(answer)
        attempts.append(attempt := await _attempt(referee, number, answer, target))
        if not answer.failure or answer.failure.transient:
            waiting.append(panelist)
        if attempt.verification is None:
            continue
        if attempt.verification.error:
            break
        await record_outcome(run, (prompt.user, verifier, number), panelist, won=attempt.verification.passed)
        if attempt.proposal and attempt.verification.passed:
            await session.deliver(run, attempt.proposal, [panelist])
            patch = await _patch(run, target, attempt.proposal) if target else None
            saved = await _save(run, patch) if patch else None
            return Solution(problem, True, attempts, attempt.proposal, panelist.name, target_path, patch, saved)
    require_an_answer(answers)
    return Solution(problem, False, attempts, target_path=target_path)


def _require_room(run: Run, target: Target, panel: list[Panelist]) -> None:
    """A model that cannot write the file out whole leaves parts out, and the patch would delete them."""
    most = max(map(run.output_cap, panel)) * _BYTES_PER_TOKEN
    if len(target.text.encode()) > most:
        message = f"{target.name} is larger than the {most:,} bytes that these models can write in one reply."
        raise too_large(message, "Give the part as `context`, or raise max_output_tokens.")


def _briefing(run: Run, problem: str, context: str | None, target: Target | None, verifier: Verifier) -> str:
    """It leaves out what the verifier expects: a model that is told can pass without solving anything."""
    pieces = [fence("CONTEXT", context)] if context else []
    if target:
        pieces.append(f"The file {target.name}{', which is new' * (target.content is None)}:")
        pieces.append(fence("FILE", run.withhold(target.text).removesuffix("\n")))
    if verifier.cmd:
        pieces.append(f"The solution will be the standard input of a `{Path(verifier.cmd[0]).name}` command.")
    return "\n\n".join([*pieces, problem])


def _feedback(attempts: list[Attempt]) -> str:
    last = next((each for each in reversed(attempts) if each.verification), None)
    if last is None or last.verification is None:
        return ""
    failure = paragraphs(last.verification.reason, last.verification.stdout, last.verification.stderr)
    # The number keeps the cache from answering a repeated failure with the same proposal.
    return f"\n\n{fence(f'ATTEMPT {last.attempt}', last.proposal or '')}\n\n{fence('FAILURE', failure)}"


async def _attempt(referee: Referee, number: int, answer: Answer, target: Target | None) -> Attempt:
    attempt, reply = Attempt(number, answer.provider, answer.model), answer.response or ""
    proposal = proposal_in(reply, target.name if target else "")
    if answer.error or answer.truncated or proposal == "":
        error = answer.error or ("the reply was cut off at the output limit" if answer.truncated else "it was empty")
        return replace(attempt, error=error)
    if target and proposal is None:
        return replace(attempt, proposal=reply, verification=referee.rejection(_NOT_THE_FILE))
    proposal = _with_opening(target.text if target else "", proposal or reply)
    return replace(attempt, proposal=proposal, verification=await referee.check(proposal))


def _with_opening(old: str, new: str) -> str:
    """A reply arrives without the blank lines and the indentation that it began with."""
    start = len(old) - len(old.lstrip())
    is_same_line = new.lstrip().partition("\n")[0] == old[start:].partition("\n")[0]
    return old[:start] + new.lstrip() if start and is_same_line else new


async def _patch(run: Run, target: Target, proposal: str) -> str | None:
    try:
        return await patch_for(target, run.mask(target.text), proposal, run.env.variables)
    except (NoPatchError, CrosscheckError, OSError) as why:  # the caller still gets the solution
        run.warn(f"There is no patch: {str(why).rstrip('.')}. Make the change by hand.")
        return None


async def _save(run: Run, patch: str) -> str | None:
    """A terminal shows neither carriage returns nor tabs as they are, so a patch cannot be copied from one."""
    try:
        folder = await run.storage.folder() / "patches"
        folder.mkdir(exist_ok=True)
        write_atomically(path := folder / f"{run.id}.diff", patch.encode())
    except (OSError, CrosscheckError) as error:  # the solution has been paid for, and the caller still gets it
        run.warn(f"The patch could not be saved as a file: {error}")
        return None
    return str(path)
