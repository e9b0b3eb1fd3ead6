import shutil

from pipeline.core.layout import Layout
from pipeline.identity.model_store import TrainedModel
from tests.support import ROOT


def test_a_damaged_record_is_not_in_the_way_of_its_model(in_tmp):
    model = TrainedModel.find(shutil.copytree(ROOT / "tests/released/format-1/model", in_tmp / "m"))
    record = Layout(model.config.profile).published(model.name)
    record.mkdir(parents=True)
    (record / "metrics.json").write_text("<<<<<<< HEAD")
    assert (model.provenance.seed, model.provenance.preparation_code) == (13, None)
