"""Follows docs/studies.md in a workspace. `python -m tests.tutorial DIR` does so in a real one."""

import re
import shlex
import sys
from pathlib import Path

from ruamel.yaml import YAML

from tests.support import ROOT
from tests.workspace import Workspace

TUTORIAL, _ = (ROOT / "docs/studies.md").read_text().split("\n## Building on earlier runs\n")
BLOCKS = re.findall(r"```(yaml|sh)\n(.*?)```", TUTORIAL, re.DOTALL)


def follow(workspace):
    """Yields each command with its output."""
    for language, text in BLOCKS:
        if language == "yaml":
            with workspace.editing() as params:
                params["studies"] |= YAML(typ="safe").load(text)["studies"]
        else:
            for command in text.splitlines():
                yield command, workspace.run(*shlex.split(command))


if __name__ == "__main__":
    for command, output in follow(Workspace(Path(sys.argv[1]))):
        print(f"$ {command}\n{output}", flush=True)
