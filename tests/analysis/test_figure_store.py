from pipeline.analysis import outputs
from pipeline.analysis.profile import ProfileAnalysis
from pipeline.analysis.report import write_files
from pipeline.config.project import Project
from tests.records import fake_record, first
from tests.support import params


def test_only_the_studies_that_changed_are_drawn_again(in_tmp, monkeypatch):
    drawn = []

    def draw(report, palette):
        drawn.append(report.study.name)
        return {"errors": {"svg": f"<svg>{len(drawn)}</svg>".encode(), "pdf": b""}}

    def drawn_for(values):
        before = len(drawn)
        today = Project.of(values)
        write_files(ProfileAnalysis(today), outputs.figure_cache())
        return set(drawn[before:])

    monkeypatch.setattr(outputs, "_study_figures", draw)
    values = params() | {"seeds": [13, 14]}
    project = Project.of(values)
    fake_record(project, "naqanet", first(4))
    fake_record(project, "cnaqanet", first(5))
    assert drawn_for(values) == {"table2"}
    figure = (in_tmp / "reports/demo/figures/table2-errors.svg").read_bytes()
    assert drawn_for(values) == set()
    assert (in_tmp / "reports/demo/figures/table2-errors.svg").read_bytes() == figure

    fake_record(project, "cnaqanet", first(6))
    assert drawn_for(values) == {"table2"}
    values["models"]["cnaqanet"]["title"] = "Another title"
    assert drawn_for(values) == {"table2"}
    for model in ("simple_ne_bert", "simple_baseline"):
        fake_record(project, model, first(len(model) % 10))
    drawn_for(values)
    fake_record(project, "naqanet", first(3), seed=14)  # it now lends its seed noise
    assert drawn_for(values) == {"table1", "table2"}


def test_the_figure_of_equal_steps_is_drawn_again_only_for_another_record(in_tmp, monkeypatch):
    drawn = []
    monkeypatch.setattr(outputs, "equal_steps_figure", drawn.append)
    monkeypatch.setattr(outputs, "saved", lambda figure: {})
    monkeypatch.setattr(outputs.authors, "log_of", bool)
    project = Project.of(params())
    for count in (4, 4, 5):
        fake_record(project, "naqanet", first(count))
        outputs.profile_figures(ProfileAnalysis(project), outputs.figure_cache())
    assert len(drawn) == 2
