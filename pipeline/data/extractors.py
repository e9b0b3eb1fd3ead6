"""What an extractor is: a way to find the numbers in a text."""

from abc import abstractmethod
from collections.abc import Sequence
from decimal import Decimal
from typing import ClassVar, NamedTuple

from pipeline.core.errors import UserError
from pipeline.core.part import Part, part_class
from pipeline.data.settings import NumberSettings


class Found(NamedTuple):
    """A number, and the characters that it covers."""

    value: Decimal
    start: int
    end: int
    unscaled: "Found | None" = None  # the 6.2 of "6.2 million"


def _is_sound(found: object, text: str) -> bool:
    if not (isinstance(found, Found) and isinstance(found.value, Decimal)):
        return False
    return found.value.is_finite() and 0 <= found.start < found.end <= len(text)


class Extractor(Part):
    # True gives it a whole text, and False one token at a time.
    across_tokens: ClassVar[bool] = False

    def __init__(self, settings: NumberSettings) -> None:
        self.settings, self.options = settings, self.options_in(settings)

    @abstractmethod
    def __call__(self, text: str) -> Sequence[Found]:
        """The text's numbers, in order. It is also given each gold answer, whole."""

    def checked(self, text: str) -> Sequence[Found]:
        """The text's numbers. A float, or a place outside the text, would spoil labels unseen."""
        numbers = self(text)
        if isinstance(numbers, (list, tuple)) and all(_is_sound(own, text) for own in numbers):
            return numbers
        raise UserError(
            f"{self.__module__} must return a list of `Found`, each with a Decimal and its place "
            f"in the text. For {text!r:.60} it returned {numbers!r:.200}"
        )


def extractor_of(settings: NumberSettings) -> Extractor:
    return part_class("extractors", settings.extractor, Extractor)(settings)
