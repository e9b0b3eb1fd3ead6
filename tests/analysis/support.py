"""Small studies on made-up records."""

import csv
from pathlib import Path

from pipeline.analysis.outputs import study_tables
from pipeline.analysis.profile import ProfileAnalysis
from pipeline.config.project import Project
from tests.records import fake_record, scattered
from tests.support import params


def project_with(study, seeds=(13,), profile="small"):
    """Its one study is named `own`."""
    studies = {"own": {"baseline": "simple_ne", **study}}
    return Project.of(params() | {"studies": studies, "seeds": list(seeds)}, profile)


def run(project, model, count):
    """Records of `count` right answers on average, with each seed one more than the last."""
    for place, seed in enumerate(project.seeds):
        fake_record(project, model, scattered(count + place - len(project.seeds) // 2), seed)


def run_grid(project, count_at, skipped=()):
    for cell, model in project.catalogue.study("own").cells.items():
        if cell not in skipped:
            run(project, model, count_at(*cell))


def report_of(project, name="own"):
    return next(own for own in ProfileAnalysis(project).reports if own.study.name == name)


def tables_of(project, name="own"):
    return study_tables(report_of(project, name))


def csv_rows(name, profile="small"):
    with Path("reports", profile, f"{name}.csv").open() as file:
        return {next(iter(row.values())): row for row in csv.DictReader(file)}
