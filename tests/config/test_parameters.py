import re
import shutil

import pytest
from ruamel.yaml import YAML

from pipeline.config.edits import edited_params
from pipeline.config.parameters import DEFAULTS, flatten
from pipeline.config.params_file import load_params
from pipeline.config.project import Project
from pipeline.core.errors import UserError
from tests.support import ROOT, drop_json, params, resolve, write


def test_the_committed_parameters_are_the_demo_with_no_local_source():
    project = Project.of(params())
    assert project.profile == "demo"
    for profile in project.profiles.values():
        assert not (profile.data.source or profile.vectors.source or profile.test.source)


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("simple_baseline", (1, 200, 500, "split", False, "count", 10)),
        ("simple_bilstm", (1, 200, 500, "split", False, "bilstm_count", 10)),
        ("simple_ne", (1, 200, 500, "kept", False, "count", 10)),
        ("simple_bert", (1, 200, 500, "split", True, "count", 10)),
        ("simple_ne_bert", (1, 200, 500, "kept", True, "count", 10)),
        ("naqanet", (6, 400, 1000, "split", False, "count", 50)),
        ("cnaqanet", (6, 330, 400, "kept", True, "count", 50)),
    ],
)
def test_the_papers_seven_models(model, expected):
    paper, small = (resolve(params(), model, profile) for profile in ("paper", "small"))
    sizes = (paper.network.modelling_blocks, paper.limits.train_passage, paper.limits.dev_passage)
    parts = (paper.numbers["tokens"], bool(paper.encoder), paper.network.heads[-1])
    assert (*sizes, *parts, paper.training.epochs) == expected
    assert (small.network, small.limits, small.training.epochs) == (paper.network, paper.limits, 10)


def test_the_schemas_defaults_are_those_of_the_shipped_file():
    assert flatten(params()["defaults"]).items() <= DEFAULTS.items()


def test_every_switch_is_off_for_the_papers_models():
    project = Project.of(params(), "paper")
    switches = {"network.constants": [], "network.operands": 2, "network.hints": False}
    switches |= {"training.warmup_steps": 0, "training.decay": "none", "training.share": 1}
    switches |= {"training.practice": 0}
    for model in project.models:
        assert switches.items() <= project.parameters(model).deciding().items()


def test_a_model_listed_twice_in_a_study_counts_once():
    values = params()
    values["studies"]["table2"]["models"] = ["naqanet", "cnaqanet", "naqanet"]
    project = Project.of(values)
    assert project.catalogue.study("table2").models == ["naqanet", "cnaqanet"]
    assert [run.name for run in project.choose(["naqanet"], "table2")] == [
        "naqanet-13",
        "cnaqanet-13",
    ]


def test_an_entry_knows_its_stage_file():
    listed, further = Project.of(params()).choose(["naqanet", "best"])
    assert listed.target("train") == "train@naqanet-13"
    assert further.target("train") == "studies/dvc.yaml:train@best-13"


def test_a_further_model_is_in_nobodys_way_until_it_is_used(in_tmp):
    values = params()
    del values["models"]["simple_ne"]
    values["studies"] = {"table2": values["studies"]["table2"]}
    project = Project.of(values)
    assert "best" not in project.reported_studies()["_other"].models
    project.layout.published("best-13").mkdir(parents=True)
    (project.layout.published("best-13") / "metrics.json").touch()
    assert "best" in project.reported_studies()["_other"].models
    with pytest.raises(UserError, match="unknown model 'simple_ne'"):
        project.choose(["best"])


@pytest.mark.parametrize("page", ["parameters.md", "extending.md"])
def test_the_names_that_the_manual_adds_are_free(page):
    text, project = (ROOT / "docs" / page).read_text(), Project.of(params())
    added = [YAML(typ="safe").load(block) for block in re.findall(r"```yaml(.*?)```", text, re.S)]
    names = {name for block in added for entries in block.values() for name in entries}
    assert names and names.isdisjoint(
        [*project.catalogue.models, *project.studies, *project.numbers]
    )


def test_tuning_is_small_on_passages_set_aside():
    small, tuning = (params()["profiles"][name] for name in ("small", "tuning"))
    own = {"data": small["data"] | {"aside": True}, "overrides": {"base": "small"}}
    assert tuning == small | own


def test_fifth_tuning_is_fifth_scored_on_the_passages_that_it_sets_aside():
    fifth, tuning = (params()["profiles"][name] for name in ("fifth", "fifth_tuning"))
    assert fifth["data"].pop("choose_on") == "aside" and tuning["data"].pop("aside")
    assert tuning == fifth | {"overrides": {"base": "fifth"}}


def test_a_further_model_takes_its_inputs_from_its_base():
    values = params()
    values["further"]["models"] |= {
        "mine": {"base": "simple_bert", "numbers": "extended"},
        "next": {"base": "mine"},
    }
    resolved = Project.of(values).catalogue.model("next").resolved
    assert (resolved.numbers, resolved.encoder) == ("extended", "bert")


def test_a_further_model_with_no_base_must_name_its_inputs():
    values = params()
    values["further"]["models"]["mine"] = {"numbers": "paper"}
    with pytest.raises(UserError, match=r"model 'mine'.*neither it nor a base names `encoder`"):
        Project.of(values).choose(["mine"])


def test_a_profile_with_a_base_is_as_if_it_had_copied_the_overrides():
    based, copied = params(), params()
    training = {"epochs": 1, "l2": 0.5}
    own = {"training": training, "models": {"finetuned": {"training": {"batch_size": 2}}}}
    based["profiles"]["paper"]["overrides"] = {"base": "fifth_tuning", **own}
    overrides = copied["profiles"]["paper"]["overrides"] = copied["profiles"]["fifth"]["overrides"]
    overrides["training"] |= training
    overrides["models"]["finetuned"]["training"]["batch_size"] = 2
    for model, epochs in {"naqanet": 1, "best": 3, "minilm": 2}.items():
        assert resolve(based, model, "paper") == resolve(copied, model, "paper")
        assert resolve(based, model, "paper").training.epochs == epochs


def test_best_has_one_recipe_that_profiles_only_resize():
    paper, demo, fifth = (resolve(params(), "best", name) for name in ("paper", "demo", "fifth"))
    assert paper.network.heads == demo.network.heads == fifth.network.heads
    assert paper.training.practice == fifth.training.practice > demo.training.practice > 0


def test_a_model_built_on_one_that_the_profile_names_keeps_its_own_settings():
    values = params()
    mine = {"base": "best", "numbers": "paper", "encoder": "none", "training": {"epochs": 1}}
    values["further"]["models"]["mine"] = mine | {"network": {"pretrained": "other"}}
    best, mine = (resolve(values, model, "small") for model in ("best", "mine"))
    assert best.network.pretrained != resolve(values, "best", "paper").network.pretrained
    assert (mine.network.pretrained, mine.training.epochs) == ("other", 1)
    assert mine.training.batch_size == best.training.batch_size != 16


@pytest.fixture
def file(in_tmp):
    return shutil.copy(ROOT / "params.yaml", in_tmp) and in_tmp / "params.yaml"


def test_later_wins_and_comments_stay(file):
    before = file.read_text().splitlines()
    assignments = ["models.naqanet.training.l2=1e-05", "defaults.training.epochs=3"]
    edited_params("small", None, assignments).save()
    training = Project.of(load_params()).parameters("cnaqanet").training
    assert (training.l2, training.epochs) == (1e-5, 10)
    after = file.read_text().splitlines()
    assert sum(a != b for a, b in zip(before, after, strict=True)) == 3


def test_a_source_inside_the_workspace_is_stored_from_its_root(file, tmp_path_factory):
    def stored(path):
        return edited_params("small", path, []).project().active.data.source

    assert stored(file.parent / "my data" / "dev.json") == "my data/dev.json"
    assert stored(outside := tmp_path_factory.mktemp("outside")) == str(outside)


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("defaults.network.modelling_blocks=1000000", "past the limit of 100"),
        ("models.naqanet.network.hidden=1000000", "network.hidden: 1,000,000 is past the limit"),
        ("models.naqanet.network={hidden: 4096, modelling_blocks: 9}", "over a billion weights"),
        ("models.naqanet.network.hidden=100", "multiple of network.attention_heads"),
        ("models.naqanet.network.options.cuont.width=1", "Did you mean 'count'"),
        ("models.naqanet.network.options.count.width=1", "declares no `Options`"),
        ("models.naqanet.network.heads={drop: [expression]}", "cannot drop 'expression'"),
        ("models.naqanet.training.share=0", "training.share"),
        ("models.naqanet.training.practice=200001", "past the limit of 200,000"),
        ("further.models.best.network.operands=4", "operands"),
        ("further.models.best.network.constants=[true]", "constants"),
        ("further.models.best.network.constants=[.inf]", "constants"),
        ("models.naqanet.network.body=finetuned", "needs a checkpoint"),
        ("models.naqanet.base=best", "put it in further.models"),
        ("models.naqanet.encoder=modernbert", "put it in further.models"),
        ("models.best={numbers: paper, encoder: none}", "under `further` and outside it"),
        ("profiles.demo.overrides.models.bets={}", "Did you mean 'best'"),
        ("profiles.paper.overrides.base=smal", "paper.overrides.base: .*Did you mean 'small'"),
        ("profiles.paper.overrides.base=paper", "circle: paper → paper"),
        ("profiles.fifth.overrides.base=tuning", "circle: small → fifth → tuning → small"),
        ("models.mine={base: naqanet}", "'mine' must name `numbers` and `encoder`.*further"),
        ("models.mine={base: naqanet, numbers: paper}", "'mine' must name `encoder`"),
        ("epochs=2", "Did you mean defaults.training.epochs"),
        ("defaults.training.epoch=2", "unknown parameter 'training.epoch'"),
        ("profiles.paper.overrides.training.epoch=2", "unknown parameter 'training.epoch'"),
        ("models.naqanet.netwrok.hidden=2", "unknown parameter 'models.naqanet.netwrok'"),
        ("defaults.training.batch_size=0", "greater than 0"),
        ("defaults.training.batch_size=true", "batch_size"),
        ("defaults.network.heads=[cuont]", "Did you mean 'count'"),
        ("defaults.network.heads=[cuont, spam]", "'cuont'.*'spam'"),
        ("models.naqanet.network.heads={drop: [b, a]}", "cannot drop 'b', 'a'"),
        ("models.naqanet.base=cnaqanet", "circle"),
        ("models.naqanet.base=nothing", "unknown model 'nothing'"),
        ("models.naqanet.numbers=papre", "Did you mean 'paper'"),
        ("models.naqanet.encoder=elmo", "unknown encoder role"),
        ("numbers.paper.extractor=magic", "unknown extractor"),
        ("numbers.paper.options={paper: {a: 1}}", "numbers.paper.options.paper: .* no `Options`"),
        ("defaults.training.loss=hard-em", "loss in training.loss: .*Did you mean 'hard_em'"),
        ("defaults.training.optimizer=adam_w", "Did you mean 'adamw'"),
        ("defaults.training.decay=cosin", "Did you mean 'cosine'"),
        ("defaults.training.options={cosin: {floor: 0}}", "training.options: .*mean 'cosine'"),
        (
            "models.naqanet.training={decay: cosine, options: {cosine: {floor: 2}}}",
            "training.options.cosine: floor: Input should be less than 1",
        ),
        ("models.a'; touch x={numbers: paper, encoder: none}", "only letters"),
        ("studies.table2.models=[naqanet, nope]", "unknown model 'nope'"),
        ("profile=smal", "Did you mean 'small'"),
        ("seeds=[1, 1]", "none twice"),
        ("seeds.first=1", "not a mapping"),
        ("seeds=[1", "not valid YAML"),
        ("seeds", "KEY=VALUE"),
    ],
)
def test_a_mistake_is_named(file, assignment, message):
    with pytest.raises(UserError, match=message):
        edited_params(None, None, [assignment])


def test_a_source_is_pinned_by_its_content_and_is_no_parameter_of_a_run(file):
    def pinned(path):
        draft = edited_params("small", path, [])
        draft.pin_sources()
        return draft.project()

    first = pinned(write(file.with_name("a b.json"), drop_json(12)))
    second = pinned(write(file.with_name("a b.json"), drop_json(13)))
    assert first.profiles["small"].data.sha256 != second.profiles["small"].data.sha256
    assert first.parameters("naqanet") == resolve(params(), "naqanet", "small")


def test_a_later_format_is_refused(file):
    file.write_text(file.read_text().replace("format: 1", "format: 2"))
    with pytest.raises(UserError, match="has format 2"):
        load_params()
