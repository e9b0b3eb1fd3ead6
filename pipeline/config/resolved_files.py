"""The files of the `resolve` stage: one for each model, so that no later stage reads them all."""

from pathlib import Path

from pydantic import BaseModel

from pipeline.config.catalogue import Catalogue
from pipeline.config.resolution import Resolved
from pipeline.core.errors import UserError


class ResolvedFile(BaseModel):
    """A model's parameters, or the mistake that keeps it from having any."""

    resolved: Resolved | None = None
    mistake: str | None = None
    records: dict[int, Path] = {}  # by seed, where `evaluate` writes

    @classmethod
    def of(cls, catalogue: Catalogue, model: str) -> "ResolvedFile":
        records = {run.seed: run.record for run in catalogue.runs(model)}
        try:
            return cls(resolved=catalogue.model(model).resolved, records=records)
        except UserError as error:  # it stops this model's stages, and no others
            return cls(mistake=str(error))

    def require(self) -> Resolved:
        if self.resolved is None:
            raise UserError(self.mistake)
        return self.resolved


def resolved_files(catalogue: Catalogue) -> dict[str, str]:
    """Each file's text, by its name."""
    return {
        f"{model}.json": ResolvedFile.of(catalogue, model).model_dump_json(indent=1) + "\n"
        for model in catalogue.models
    }
