"""Reads the scoring plays from a report of an American football game."""

import re
from typing import NamedTuple

from pipeline.data.practice.drafts import sentences

FIELD_GOAL, PASS, RUN, RETURN = "field goal", "pass", "run", "return"
_SCORED = "(?:TD|touchdown)"
_PLAY = re.compile(
    rf"(?<![\d-])(?P<yards>\d\d?)(?:[- ]yard (?:(?P<kick>field goal|FG)"
    rf"|{_SCORED} (?:(?P<pass>pass|strike|throw|reception|catch)|(?P<run>run|rush|scamper)))\b"
    rf"| yards for a {_SCORED}\b)"
)
_KICK_WORD = re.compile(r"field[- ]goal|\bFG|\d(?:-yard)? and an? \d", re.IGNORECASE)
_TOUCHDOWN_WORD = re.compile(r"touchdown|\bTD", re.IGNORECASE)
_FAILURE = re.compile(r"\b(?:miss|block|attempt|no good|nullif|called back|wide (?:left|right))")
_POSITIONS = {
    "kicker": "(?:place)?[Kk]icker|K",
    "quarterback": "[Qq]uarterback|QB",
    "other": "[Rr]eceiver|[Rr]unning back|[Tt]ight end|[Ff]ullback|[Hh]alfback|WR|RB|TE|FB|HB",
}
_NAME = r"[A-Z][\w.'-]+ [A-Z][\w-]+(?:'[A-Z]\w+)?"
_CREDIT = re.compile(r"(?: (?:by|from|to)(?: [a-z]+){0,3}(?: [A-Z][\w.'-]*)+)*")
_QUARTERS = {"first": 1, "1st": 1, "opening": 1, "second": 2, "2nd": 2, "third": 3, "3rd": 3}
_QUARTERS |= {"fourth": 4, "4th": 4, "final": 4}
_QUARTER = re.compile(rf"(scoreless )?({'|'.join(_QUARTERS)})[- ](?:quarter|period)|overtime")
_OVERTIME = 5


class Play(NamedTuple):
    kind: str
    yards: int
    place: tuple[int, int]  # of the yards, in characters
    scorer: str | None  # who kicked, caught or ran
    thrower: str | None
    quarter: int | None


def _players(passage: str) -> dict[str, str]:
    """The position of each player whom the passage introduces with one, by his full name."""
    return {
        name: position
        for position, words in _POSITIONS.items()
        for name in re.findall(rf"\b(?:{words}) ({_NAME})", passage)
    }


def _only(players: dict[str, str], clause: str, *positions: str) -> str | None:
    """The one player of these positions whom the clause names, if there is just one."""
    named = [
        name
        for name, position in players.items()
        if position in positions and re.search(rf"\b{re.escape(name.split()[-1])}\b", clause)
    ]
    return named[0] if len(named) == 1 else None


def _quarter(sentence: str, so_far: int | None) -> int | None:
    """The quarter of a sentence's plays. None where it names several."""
    named = {
        _QUARTERS[name] + bool(scoreless) if name else _OVERTIME
        for scoreless, name in _QUARTER.findall(sentence)
    }
    if not named:
        return None if "half" in sentence and so_far != 2 else so_far
    return named.pop() if len(named) == 1 else None


def _play(found: re.Match[str], clause: str, players: dict[str, str], quarter: int | None) -> Play:
    kind, scorer, thrower = RETURN, None, None
    if found["kick"]:
        kind, scorer = FIELD_GOAL, _only(players, clause, "kicker")
    elif found["pass"]:
        kind, scorer = PASS, _only(players, clause, "other")
        thrower = _only(players, clause, "quarterback")
    elif found["run"]:
        kind, scorer = RUN, _only(players, clause, "other", "quarterback")
    return Play(kind, int(found["yards"]), found.span("yards"), scorer, thrower, quarter)


def find_plays(passage: str) -> list[Play]:
    """The field goals and the touchdowns, in order.

    If the passage speaks of one that was not read, its whole group is left out: a count would be
    wrong.
    """
    players, plays = _players(passage), []
    quarter = None
    for start, end in sentences(passage):
        sentence = passage[start:end]
        quarter = _quarter(sentence, quarter)
        if _FAILURE.search(sentence) or ("yards for" in sentence and "return" not in sentence):
            continue
        for found in _PLAY.finditer(passage, start, end):
            credit = _CREDIT.match(passage, found.end(), end)
            clause_end = credit.end() if credit else found.end()
            plays.append(_play(found, passage[start:clause_end], players, quarter))
            start = clause_end
    kicks = [play for play in plays if play.kind == FIELD_GOAL]
    touchdowns = [play for play in plays if play.kind != FIELD_GOAL]
    groups = ((kicks, _KICK_WORD), (touchdowns, _TOUCHDOWN_WORD))
    whole = [group for group, word in groups if len(group) == len(word.findall(passage))]
    return [play for play in plays if any(play in group for group in whole)]
