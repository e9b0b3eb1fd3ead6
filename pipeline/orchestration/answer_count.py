"""How many questions a run's `evaluate` stage has answered so far, for the study's progress."""

from pipeline.core.layout import state


class AnswerCount:
    """The stage adds to it, and `cnaqanet run` reads it from its own process."""

    def __init__(self, run: str) -> None:
        self._file = state("scoring", f"{run}.txt")  # a line for each batch, with its size

    def read(self) -> int:
        try:
            return sum(map(int, self._file.read_text().split()))
        except FileNotFoundError:
            return 0

    def add(self, questions: int) -> None:
        self._file.parent.mkdir(parents=True, exist_ok=True)
        with self._file.open("a") as file:
            file.write(f"{questions}\n")

    def clear(self) -> None:
        self._file.unlink(missing_ok=True)
