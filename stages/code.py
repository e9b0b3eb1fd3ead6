"""Writes a digest of the code behind each stage, head and body. No other stage names a source."""

from pipeline.core.errors import warn
from pipeline.core.layout import CODE_DIGESTS
from pipeline.core.storage import write_json
from pipeline.identity.code import Code
from stages._stage import Stage, launch


def main(stage: Stage) -> None:
    files = Code().digest_files()
    for name, digests in files.items():
        write_json(CODE_DIGESTS / name, digests)
    needed = {path for digests in files.values() for path in digests}
    outside = sorted(path for path in needed if not path.startswith(("pipeline/", "stages/")))
    if outside and not stage.under_run:
        warn(
            f"plain `dvc repro` sees an edit of {', '.join(outside)} only if the stage `code` "
            "lists it in dvc.yaml. `cnaqanet run` always does."
        )


if __name__ == "__main__":
    launch(main)
