"""The arguments that the tools that look back share."""

from typing import Annotated

from msgspec import Meta

from crosscheck.engine.arguments import Arg

Session = Annotated[str, Arg("The session.", "", positional=True)]
Days = Annotated[float, Meta(gt=0, le=36_500)]
