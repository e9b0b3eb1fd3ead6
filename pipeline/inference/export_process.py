"""The script that answers with an exported model, whose own code may be of any release.

    python -P export_process.py MODEL CODE

It prints a line of JSON once the model is loaded, and another for each line of
`[[passage, question], ...]` that it reads. Each is `{"answers": [...]}` or `{"error": "..."}`.
It uses only two names of the export's code, which every release keeps: `Predictor` and `UserError`.
"""

import json
import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import TextIO


def _exit_with(parent: int) -> None:
    """A long file of questions would otherwise be answered for nobody."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


def _serve(model: Path, code: Path, replies: TextIO) -> None:
    os.chdir(code)  # a head may name a file by its path in the workspace
    sys.path.insert(0, str(code))
    from pipeline.core.errors import UserError

    predictor, request = None, "[]"
    while request:
        try:
            from pipeline.inference.predictor import Predictor

            predictor = predictor or Predictor(model)
            reply: dict[str, object] = {"answers": predictor.explain(json.loads(request))}
        except (UserError, OSError) as error:
            reply = {"error": str(error)}
        except ModuleNotFoundError as error:
            reply = {
                "error": f"the model's code imports {error.name}, which is not installed. "
                "Its requirements.txt lists what it needs."
            }
        print(json.dumps(reply), file=replies, flush=True)
        request = sys.stdin.readline() if predictor else ""


def main() -> None:
    threading.Thread(target=_exit_with, args=[os.getppid()], daemon=True).start()
    with suppress(KeyboardInterrupt, BrokenPipeError), os.fdopen(os.dup(1), "w") as replies:
        os.dup2(2, 1)  # so that what a user's head prints is not taken for a reply
        _serve(Path(sys.argv[1]), Path(sys.argv[2]), replies)


if __name__ == "__main__":
    main()
