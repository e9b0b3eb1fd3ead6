"""The tags that are ours, and how they are written. Every other tag is the user's."""

import re
from collections.abc import Mapping
from typing import Any

# Of an experiment: the profile whose runs, or whose studies, it holds.
RUNS_OF, STUDIES_OF = "cnaqanet.runs_of", "cnaqanet.studies_of"

# Of a run. The first four are also in databases of the first release.
KEY = "cnaqanet.run"  # a digest of its name and its run id
RUN_ID = "cnaqanet.run_id"
RECORD = "cnaqanet.record"  # a digest of its record's files, set once all of them are logged
MODEL_URI = "cnaqanet.model_uri"
COMMIT, DIRTY, CODE = "mlflow.source.git.commit", "cnaqanet.dirty", "cnaqanet.code"
TIMES = "cnaqanet.times"  # where its start and its end come from
FOLLOWER = "cnaqanet.follower"  # the process that logs it while it trains
TITLE, STATE, STALE_IN = "cnaqanet.title", "cnaqanet.state", "cnaqanet.stale_in"
DVC_EXPERIMENT = "cnaqanet.dvc_experiment"  # the name of the `dvc exp run` that made it
NAME, OUR_NAME = "mlflow.runName", "mlflow.cnaqanet.name"
OUR_LEVELS = "mlflow.cnaqanet.levels"  # the keys of the tags that give its levels
# Each of these is followed by a study's name.
IN_STUDY, DIFFERENCE_IN = "cnaqanet.study.", "cnaqanet.f1_difference."

# Of a study's entry.
STUDY, REPORT = "cnaqanet.study", "cnaqanet.report"  # its name, and a digest of its files

# Of all three. The UI hides a tag whose name starts with `mlflow.`.
DESCRIPTION, OUR_DESCRIPTION = "mlflow.note.content", "mlflow.cnaqanet.description"
_LONGEST_KEY, _LONGEST_VALUE = 250, 8_000
_LONGEST_OF_OURS = 2_500  # the UI cuts a description silently, so most room is left for notes
_CUT_SHORT = "\n\n(Cut short here.)"

Tags = Mapping[str, str | None]  # None stands for a tag that is to be absent


def allowed_key(name: str) -> str:
    """For a tag, a parameter or a metric."""
    return re.sub(r"[^\w. -]", "_", name)[:_LONGEST_KEY]


def is_allowed_key(name: str) -> bool:
    return allowed_key(name) == name


def write_tags(client: Any, run: Any, wanted: Tags) -> None:
    """Writes only those that differ from the run's."""
    from mlflow.entities import RunTag

    changed = {key: value for key, value in wanted.items() if run.data.tags.get(key) != value}
    for key in (key for key, value in changed.items() if value is None):
        client.delete_tag(run.info.run_id, key)
    if values := [RunTag(key, value) for key, value in changed.items() if value is not None]:
        client.log_batch(run.info.run_id, tags=values)


def write_experiment_tags(client: Any, experiment: Any, wanted: Mapping[str, str]) -> None:
    for key, value in wanted.items():
        if experiment.tags.get(key) != value:
            client.set_experiment_tag(experiment.experiment_id, key, value)


def description(present: Mapping[str, str], text: str) -> dict[str, str]:
    """The tags that put `text` in place of our last description, after what the user wrote."""
    whole, last = present.get(DESCRIPTION, ""), present.get(OUR_DESCRIPTION, "")
    if last in whole:
        users = whole.replace(last, "").strip()
    else:  # the user has written in the middle of ours
        our_lines = set(filter(None, last.splitlines()))
        lines = whole.splitlines()
        if len(whole) == _LONGEST_VALUE and any(own.startswith(lines[-1]) for own in our_lines):
            lines.pop()  # the UI cut ours to make room for the note
        users = "\n".join(line for line in lines if line not in our_lines).strip()
    room = min(_LONGEST_OF_OURS, _LONGEST_VALUE - len(users) - len("\n\n"))
    if len(text) > room:
        if room < len(_CUT_SHORT):
            return {}
        fitting = text[: room - len(_CUT_SHORT)]
        text = fitting.rpartition("\n" if "\n" in fitting else " ")[0] + _CUT_SHORT
    if text == last:
        return {}
    return {DESCRIPTION: f"{users}\n\n{text}" if users else text, OUR_DESCRIPTION: text}
