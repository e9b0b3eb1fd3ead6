"""What every stage does first."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pipeline.config.params_file import checkpoint, load_params, lookup, section
from pipeline.core.errors import plain_failures
from pipeline.core.layout import Layout
from pipeline.core.processes import exit_with_parent
from pipeline.core.schema import Schema


@dataclass(frozen=True)
class Stage:
    params: dict[str, Any]
    layout: Layout
    item: str  # what follows the @ in the stage's name

    def of_profile(self, schema: type[Schema], key: str) -> Schema:
        return section(self.params, schema, "profiles", self.layout.profile, key)

    def checkpoint(self, role: str) -> str:
        return checkpoint(self.params, role, self.layout.profile)

    @property
    def model_and_seed(self) -> tuple[str, int]:
        model, _, seed = self.item.rpartition("-")
        return model, int(seed)


def launch(main: Callable[[Stage], None]) -> None:
    """Names come from DVC's environment and not the command, so no user's text meets a shell."""
    exit_with_parent()
    with plain_failures():
        params = load_params()
        item = os.environ.get("DVC_STAGE", "").partition("@")[2]
        main(Stage(params, Layout(lookup(params, "profile")), item))
