"""One typed async function becomes a Python function, an MCP tool and a command. Nothing is declared twice."""

import inspect
import os
import re
from collections.abc import Awaitable, Callable, Mapping
from functools import cached_property, update_wrapper
from typing import Any, Concatenate, Generic, Literal, ParamSpec, TypeVar, cast

from crosscheck.engine.arguments import PanelArgs
from crosscheck.engine.conclusion import concluded
from crosscheck.engine.invocation import Invocation
from crosscheck.engine.result import Result
from crosscheck.engine.run import Run
from crosscheck.engine.runtime import Runtime
from crosscheck.engine.signature import Signature
from crosscheck.errors import CrosscheckError, invalid_argument
from crosscheck.events import Listener, ignore

P = ParamSpec("P")
R = TypeVar("R", bound=Result)

Effect = Literal["reads", "adds", "destroys"]
"""What a host is promised: it changes nothing of the user's; it only adds; it may replace or delete."""


class Operation(Generic[P, R]):
    def __init__(self, function: Callable[Concatenate[Run, P], Awaitable[R]], effect: Effect) -> None:
        self._function = function
        self.name = function.__name__
        self.description = inspect.cleandoc(function.__doc__ or "")
        self.effect = effect
        declared = inspect.signature(function)
        self.__signature__ = declared.replace(parameters=list(declared.parameters.values())[1:])
        update_wrapper(self, function, updated=())

    @cached_property
    def signature(self) -> Signature:
        return Signature(self._function)

    async def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        """The Python door. To share connections between calls or to follow progress, use `call`."""
        async with Runtime() as runtime:
            return await self.call(runtime, self._by_name(args, kwargs))

    async def call(self, runtime: Runtime, arguments: Mapping[str, Any], listen: Listener = ignore) -> R:
        with Invocation(runtime.emitter, self.name, arguments) as invocation:
            result = await self.perform(runtime, arguments, listen)
            invocation.returned(result)
            return result

    async def within(self, parent: Run, /, *args: P.args, **kwargs: P.kwargs) -> R:
        """As a stage of another call, with its options, limits, session and transcript."""
        inherited = {name: value for name, value in parent.options.items() if name in self.signature.fields}
        return await self.perform(parent.runtime, inherited | self._by_name(args, kwargs), parent.listen, parent)

    async def perform(
        self, runtime: Runtime, arguments: Mapping[str, Any], listen: Listener, parent: Run | None = None
    ) -> R:
        """`call` without its event, for a door that emits its own."""
        values = self.signature.validate(arguments)
        shared = {name: value for name, value in values.items() if name in PanelArgs.__optional_keys__}
        run = Run(runtime, self.name, cast(PanelArgs, shared), listen, parent)
        try:
            if parent is None:
                self._refuse_file_names(run, values)
            return await concluded(run, values, cast(Callable[..., Awaitable[R]], self._function)(run, **values))
        finally:
            await run.close()

    def _refuse_file_names(self, run: Run, values: Mapping[str, Any]) -> None:
        """`audit notes.md` would grade those eight characters, and could pass them."""
        for name in (each.name for each in self.signature.parameters if each.arg.stdin):
            if word := re.fullmatch(r"@?(\S{1,1000})", values[name] or ""):
                try:
                    is_file = os.path.isfile(run.path(word[1]))  # noqa: PTH113 - pathlib raises on a long name
                except CrosscheckError:
                    is_file = False
                if is_file:
                    how = f"Write `-` in its place, and add `< {word[1]}`." if run.runtime.door == "cli" else ""
                    message = f"`{name}` takes the text itself, and {word[1]} is the name of a file."
                    raise invalid_argument(message, how or "Give what is in the file.")

    def _by_name(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        return dict(**self.__signature__.bind_partial(*args).arguments, **kwargs)


def operation(effect: Effect) -> Callable[[Callable[Concatenate[Run, P], Awaitable[R]]], Operation[P, R]]:
    """The first line of the docstring is the summary in `--help`; the whole is the tool's description."""
    return lambda function: Operation(function, effect)
