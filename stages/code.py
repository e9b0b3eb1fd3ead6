"""Writes a digest of the code behind each stage, and behind the parts."""

import shutil

from pipeline.core.layout import CODE_DIGESTS
from pipeline.core.storage import write_json
from pipeline.identity.code import Code
from stages._stage import Stage, launch


def main(stage: Stage) -> None:
    shutil.rmtree(CODE_DIGESTS, ignore_errors=True)
    for name, digests in Code().digest_files().items():
        write_json(CODE_DIGESTS / name, digests)


if __name__ == "__main__":
    launch(main)
