"""Questions that compare and add up the shares or amounts which one sentence lists."""

import re
from collections.abc import Iterator
from decimal import Decimal
from random import Random
from typing import NamedTuple

from pipeline.data.dates import YEAR
from pipeline.data.practice.drafts import (
    Draft,
    Sheet,
    count,
    number,
    rewritten,
    sentences,
    spans,
    worded,
)

_PERCENT = r"(?<![\d.,-])(?P<value>\d\d?(?:\.\d+)?)%"
_CAPITALISED = r"[A-Z][a-z]+(?: [A-Z][a-z]+){0,2}"
_AGES = r"\d\d? to \d\d|under (?:the age of )?\d\d|\d\d years of age or older"
_SHARES = (
    re.compile(rf"{_PERCENT} (?:(?:who|were|was|are|of|from) )*(?P<name>{_CAPITALISED}|{_AGES})"),
    re.compile(rf"(?P<name>{_CAPITALISED}) \({_PERCENT}\)"),
)
_AMOUNT = re.compile(
    r"(?<![\d.,$:/–-])\b(?P<value>\d{1,3}(?:,\d{3})+|\d+) "
    r"(?P<name>[a-z]{3,}s|men|people|children|infantry|cavalry|killed|wounded)\b"
)
_MEASURES = ("yards", "years", "months", "weeks", "days", "hours", "minutes", "seconds", "times")


class _Item(NamedTuple):
    name: str
    written: str
    place: tuple[int, int]  # of the number, in characters

    @property
    def value(self) -> Decimal:
        return Decimal(self.written.replace(",", ""))


def _lists(passage: str, pattern: re.Pattern[str]) -> Iterator[list[_Item]]:
    """Each sentence's items, as far as their name and their number tell them apart."""
    names = [found["name"] for found in pattern.finditer(passage)]
    for start, end in sentences(passage):
        items = {
            found["value"]: _Item(found["name"], found["value"], found.span("value"))
            for found in pattern.finditer(passage, start, end)
            if names.count(found["name"]) == 1
            and found["name"] not in _MEASURES
            and not YEAR.fullmatch(found["value"])
        }
        if len({item.value for item in items.values()}) == len(items) >= 2:
            yield list(items.values())


def _about_shares(items: list[_Item], is_whole: bool, random: Random) -> Iterator[Draft]:
    """`is_whole` says that the items are all the shares of their sentence."""
    one, other = random.sample(items, 2)
    low, high = sorted([one, other], key=lambda item: item.value)
    percent = worded(random, "percent", "percent of people", "in percent", "percent of the total")
    negated = worded(random, "were not", "weren't", "are not")
    yield number(f"How many {percent} {negated} {one.name}?", 100 - one.value)
    either = f"{worded(random, '', 'either ')}{one.name} or {other.name}"
    yield number(f"How many {percent} were {either}?", one.value + other.value)
    gap = worded(
        random,
        f"How many percent more were {high.name} than {low.name}?",
        f"How many more percent of people were {high.name} compared to {low.name}?",
        f"How many percentage points fewer were {low.name} than {high.name}?",
    )
    yield number(gap, high.value - low.value)
    for size, more, answer in (("larger", "more", high), ("smaller", "fewer", low)):
        choice = worded(
            random,
            f"Which group is {size}: {one.name} or {other.name}?",
            f"Were {more} people {one.name} or {other.name}?",
        )
        yield spans(choice, answer.name)
    if is_whole and len(items) > 2:
        yield from _about_ranks(items, one, random)


def _about_ranks(items: list[_Item], known: _Item, random: Random) -> Iterator[Draft]:
    """A passage may have several lists, so `known` names the one that is meant."""
    among = f"Of the groups listed with {known.name},"
    ranked = sorted(items, key=lambda item: item.value)
    rank, place = random.choice([("largest", -1), ("second largest", -2), ("smallest", 0)])
    yield spans(f"{among} which is the {rank}?", ranked[place].name)
    limit = int(random.choice(ranked[:-1]).value) + 1
    sides = {
        "more": [item.name for item in items if item.value > limit],
        "less": [item.name for item in items if item.value < limit],
    }
    side = random.choice(list(sides))
    yield count(f"{among} how many made up {side} than {limit}%?", len(sides[side]))
    if sides[side]:
        yield spans(f"{among} which made up {side} than {limit}%?", *sides[side])


def _about_amounts(items: list[_Item], random: Random) -> Iterator[Draft]:
    one, other = random.sample(items, 2)
    low, high = sorted([one, other], key=lambda item: item.value)
    gap = worded(
        random,
        f"How many more {high.name} than {low.name} were there?",
        f"How many more {high.name} were there compared to {low.name}?",
        f"How many fewer {low.name} were there than {high.name}?",
    )
    yield number(gap, high.value - low.value)
    total = (
        f"How many {one.name} and {other.name} were there {worded(random, 'in total', 'in all')}?"
    )
    yield number(total, one.value + other.value)
    more, answer = random.choice([("more", high), ("fewer", low)])
    yield spans(f"Were there {more} {one.name} or {other.name}?", answer.name)


def write_sheet(passage: str, random: Random) -> Sheet:
    """Shuffles one list's numbers, so that neither a name nor its place gives an answer away."""
    lists = [(kind, items) for kind in (*_SHARES, _AMOUNT) for items in _lists(passage, kind)]
    if not lists:
        return Sheet(passage, [])
    kind, items = random.choice(lists)
    shuffled = random.sample([item.written for item in items], len(items))
    items = [item._replace(written=new) for item, new in zip(items, shuffled, strict=True)]
    if kind is _AMOUNT:
        drafts = _about_amounts(items, random)
    else:
        start, end = next(span for span in sentences(passage) if span[1] > items[0].place[0])
        drafts = _about_shares(items, passage.count("%", start, end) == len(items), random)
    return Sheet(rewritten(passage, {item.place: item.written for item in items}), list(drafts))
