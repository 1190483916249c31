"""A seat on a panel."""

import re

from msgspec import Struct
from msgspec.structs import replace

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

    @property
    def has_other_models(self) -> bool:
        """Where the user chose the model, we know of no other that they can use."""
        return len(self.backend.models) > 1 and self.model == self.backend.models[0]

    def with_model(self, model: str) -> "Panelist":
        return self if model == self.model else replace(self, name=f"{self.backend.name}:{model}", model=model)
