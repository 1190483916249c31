"""The arguments that several of these operations share."""

from typing import Annotated

from crosscheck.engine.arguments import Arg, Count, Share

AutoPanel = Annotated[bool, Arg("Let the router pick the panel, by its record.", "Pick by record.")]
AutoPanelSize = Annotated[Count, Arg("How many it picks.", "", metavar="N")]
ExtractClaims = Annotated[
    bool, Arg("Also list the claims made, with who backs and who disputes each.", "Who backs what.")
]
EarlyStop = Annotated[bool, Arg("Stop as soon as the models agree.", "Stop on agreement.")]
EarlyStopThreshold = Annotated[Share, Arg("How sure that has to be, from 0 to 1.", "", metavar="X")]
InjectMemory = Annotated[bool, Arg("Show the models the session's memory.", "")]
Structured = Annotated[bool, Arg("Sum up as claims, dissent and open questions.", "As claims and dissent.")]
