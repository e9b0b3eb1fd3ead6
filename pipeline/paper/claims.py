"""The paper's claims, each as a difference between two models."""

from typing import NamedTuple

from pipeline.paper.printed import MORE_NUMBERS, paper_score


class Claim(NamedTuple):
    section: str
    text: str
    baseline: str
    model: str
    slice_name: str
    metrics: tuple[str, ...] = ("em", "f1")
    sign: int = 1

    def papers_figure(self, metric: str) -> float:
        if metric == "numbers":
            return MORE_NUMBERS
        before = paper_score(self.baseline, self.slice_name, metric)
        after = paper_score(self.model, self.slice_name, metric)
        assert before and after
        return after - before


CLAIMS = (
    Claim(
        "2.1",
        "The modified extractor finds more numbers than NAQANet's",
        baseline="simple_baseline",
        model="simple_ne",
        slice_name="full",
        metrics=("numbers",),
    ),
    Claim(
        "3.2",
        "The modified extractor raises the Simple Baseline's arithmetic scores",
        baseline="simple_baseline",
        model="simple_ne",
        slice_name="arithmetic",
    ),
    Claim(
        "3.2",
        "BERT raises the Simple Baseline's span scores",
        baseline="simple_baseline",
        model="simple_bert",
        slice_name="span",
    ),
    Claim(
        "3.2",
        "The modified extractor and BERT together beat the Simple Baseline",
        baseline="simple_baseline",
        model="simple_ne_bert",
        slice_name="full",
    ),
    Claim(
        "3.2",
        "The BiLSTM counter does not help the Simple Baseline",
        baseline="simple_baseline",
        model="simple_bilstm",
        slice_name="full",
        sign=-1,
    ),
    Claim("3.2", "CNAQANet beats NAQANet on dev", "naqanet", "cnaqanet", "full"),
    Claim("3.2", "CNAQANet beats NAQANet on the hidden test set", "naqanet", "cnaqanet", "test"),
)
