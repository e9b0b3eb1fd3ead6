import pytest

from pipeline.core.errors import UserError
from pipeline.data.settings import DataSettings, Source
from pipeline.data.sources import source_digest, source_hash
from pipeline.data.splits import load_parts
from tests.support import drop_json, write


@pytest.mark.parametrize("name", ["dev.JSON", "dev.jsonl.gz", "wiki.vec"])
def test_a_local_source_is_known_by_its_content_and_a_missing_one_by_its_pin(in_tmp, name):
    path = write(in_tmp / name, drop_json(3))
    pinned = Source(source=".", sha256=source_digest(in_tmp))
    assert source_hash(pinned) == pinned.sha256
    write(path, drop_json(4))
    assert source_hash(pinned) != pinned.sha256
    assert source_hash(Source(source="elsewhere", sha256="pin")) == "pin"


def test_the_official_split_needs_both_files(tmp_path):
    passages = list(drop_json(9).items())
    write(tmp_path / "my_train.json", dict(passages[:6]))
    dev = write(tmp_path / "my_dev.json", dict(passages[6:]))
    parts = load_parts(DataSettings(split="official"), tmp_path)
    assert len(parts["train"].questions) == 2 * len(parts["dev"].questions)
    with pytest.raises(UserError, match="needs a folder or zip"):
        load_parts(DataSettings(split="official"), dev)


def test_passages_are_set_aside_from_the_training_part_alone():
    generator = {"seed": 0, "passages": 90}
    whole, tuning = (
        load_parts(DataSettings(split="by_passage", generator=generator, aside=aside), None)
        for aside in (False, True)
    )
    assert sorted(tuning["train"].questions + tuning["dev"].questions) == whole["train"].questions
    passages = [{question.passage for question in part.questions} for part in tuning.values()]
    assert not set.intersection(*passages) and len(passages[0]) > 2 * len(passages[1])
