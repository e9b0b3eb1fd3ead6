"""kept.json: the edits of the code that `cnaqanet keep` has found to leave results as they are.

An edit is a set of files, each with its digest before and after, and the models for which it was
checked. For those models the code before and the code after count as one.
"""

from pathlib import Path

from pydantic import BaseModel

from pipeline.config.parameters import Parameters, keys_that_change
from pipeline.core.schema import Changes, validate
from pipeline.core.storage import digest, read_versioned, write_json
from pipeline.identity.code import Digests
from pipeline.identity.provenance import CHECKPOINT_KEYS, Provenance, identifying

FORMAT = 1
KEPT = Path("kept.json")
CODE_KINDS = ("code", "preparation_code")  # as in a record


def model_key(parameters: Parameters) -> str:
    """Stands for a model's parameters, so that a kept model stays kept under a new name."""
    rounding = keys_that_change(Changes.ROUNDING)
    values = {
        key: str(value).partition("@")[0] if key in CHECKPOINT_KEYS else value
        for key, value in identifying(parameters).items()
        if key not in rounding
    }
    return digest(values)[:12]


class Edit(BaseModel):
    of: str  # one of `CODE_KINDS`
    files: dict[str, tuple[str | None, str | None]]  # None where the code did not use the file
    models: dict[str, str]  # by `model_key`; the name is only for a reader

    def apply(self, code: Digests, backwards: bool) -> Digests:
        """The code on the other side of the edit, if it has all of the files as on this side."""
        start, end = (1, 0) if backwards else (0, 1)
        if any(code.get(path) != pair[start] for path, pair in self.files.items()):
            return code
        edited = code | {path: pair[end] for path, pair in self.files.items()}
        return {path: own for path, own in sorted(edited.items()) if own}


class Statement(BaseModel):
    """What one call of `keep` found."""

    why: str
    since: str  # the commit that has the code before
    edits: list[Edit]


class Kept(BaseModel):
    format: int = FORMAT
    statements: list[Statement] = []

    @classmethod
    def load(cls) -> "Kept":
        if not KEPT.exists():
            return cls()
        return validate(cls, read_versioned(KEPT, FORMAT), f"{KEPT} is damaged")

    def save(self, folder: Path = Path()) -> None:
        write_json(folder / KEPT, self.model_dump())

    def _follow(self, key: str, kind: str, code: Digests, backwards: bool) -> Digests:
        edits = [edit for statement in self.statements for edit in statement.edits]
        for edit in reversed(edits) if backwards else edits:
            if edit.of == kind and key in edit.models:
                code = edit.apply(code, backwards)
        return code

    def earliest(self, parameters: Parameters, kind: str, code: Digests) -> Digests:
        """The code with its kept edits undone. Stages depend on this, so DVC sees no such edit."""
        return self._follow(model_key(parameters), kind, code, backwards=True)

    def brought_forward(self, made: Provenance, today: Provenance) -> dict[str, Digests]:
        """A run's code with the kept edits since, which is today's code unless it is stale."""
        key, found = model_key(made.parameters), {}
        for kind in CODE_KINDS:
            if then := getattr(made, kind):
                now = getattr(today, kind)
                is_current = self._follow(key, kind, then, True) == self._follow(
                    key, kind, now, True
                )
                found[kind] = now if is_current else self._follow(key, kind, then, False)
        return found
