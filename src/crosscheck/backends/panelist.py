"""A seat on a panel."""

import re

from msgspec import Struct

from crosscheck.backends.backend import Backend
from crosscheck.settings.model import Effort


class Panelist(Struct, frozen=True):
    name: str
    backend: Backend
    model: str | None
    effort: Effort | None = None
    served_model: str | None = None
    """The model that has answered, for a backend that chooses its own."""
    stand_in: "Panelist | None" = None
    """The vendor's API, to ask instead if this CLI's login turns out to be dead."""

    @property
    def voice(self) -> str:
        """Panelists with one voice are the same model, by whatever route, and agree with each other for free."""
        model = self.model or self.served_model
        return re.sub(r"[._]", "-", model.rpartition("/")[2].lower()) if model else self.vendor

    @property
    def vendor(self) -> str:
        return self.backend.traits.vendor or self.backend.name
