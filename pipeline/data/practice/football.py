"""Questions that count, rank and add up the scoring plays of a game."""

from collections import Counter
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from pipeline.data.practice.drafts import Draft, Sheet, count, number, rewritten, spans, worded
from pipeline.data.practice.plays import FIELD_GOAL, PASS, RETURN, RUN, Play, find_plays

_PERIODS = {
    "first quarter": (1,),
    "second quarter": (2,),
    "third quarter": (3,),
    "fourth quarter": (4,),
    "first half": (1, 2),
    "second half": (3, 4),
}


class _Topic(NamedTuple):
    """Plays of some kinds, and the words for them."""

    kinds: tuple[str, ...]
    nouns: tuple[str, ...]
    verb: str
    past: str
    participle: str
    role: str = "scorer"

    def player(self, play: Play) -> str | None:
        return getattr(play, self.role)


_KICKS = _Topic((FIELD_GOAL,), ("field goal",), "kick", "kicked", "kicked")
_TOPICS = (
    _KICKS,
    _KICKS._replace(verb="make", past="made", participle="made"),
    _Topic((PASS, RUN, RETURN), ("touchdown",), "score", "scored", "scored"),
    _Topic((PASS,), ("touchdown pass", "TD pass"), "throw", "threw", "thrown", "thrower"),
    _Topic((PASS,), ("touchdown pass", "touchdown reception"), "catch", "caught", "caught"),
    _Topic((RUN,), ("touchdown run", "rushing touchdown", "TD run"), "score", "scored", "scored"),
)


class _Asker:
    """Asks about one topic's plays in the whole game, in one period, or by one player."""

    def __init__(self, topic: _Topic, plays: list[Play], random: Random) -> None:
        self.topic, self.plays, self.random = topic, plays, random
        self.noun = random.choice(topic.nouns)
        self.plural = self.noun + ("es" if self.noun.endswith("s") else "s")
        self.when, self.player = worded(random, "", "", " in the game"), None
        self.knows_players = all(map(topic.player, plays))
        scope = random.choice(["game", "period", "player"])
        if scope == "period" and all(play.quarter for play in plays):
            period = random.choice(list(_PERIODS))
            self.when = f" in the {period}"
            self.plays = [play for play in plays if play.quarter in _PERIODS[period]]
        elif scope == "player" and self.knows_players:
            name = str(topic.player(random.choice(plays)))
            self.player = worded(random, name, name.split()[-1])
            self.plays = [play for play in plays if topic.player(play) == name]
        self.yards = [play.yards for play in self.plays]
        self.whose = f"{self.player}'s" if self.player else "the"

    def _how_many(self, which: str) -> str:
        if self.player:
            return f"How many {which} did {self.player} {self.topic.verb}{self.when}?"
        happened = worded(self.random, self.topic.participle, "there")
        return f"How many {which} were {happened}{self.when}?"

    def counts(self) -> Iterator[Draft]:
        yield count(self._how_many(self.plural), len(self.plays))
        low = self.random.choice(
            range(25, 50, 5) if FIELD_GOAL in self.topic.kinds else (5, 10, 20)
        )
        if low in self.yards or low + 10 in self.yards or not self.yards:
            return
        over = worded(self.random, "longer than", "over", "of more than", "of at least")
        under = worded(self.random, "shorter than", "under", "of less than")
        conditions = {
            f"{over} {low}": sum(yards > low for yards in self.yards),
            f"{under} {low}": sum(yards < low for yards in self.yards),
            f"between {low} and {low + 10}": sum(low < yards < low + 10 for yards in self.yards),
        }
        condition = self.random.choice(list(conditions))
        yield count(self._how_many(f"{self.plural} {condition} yards"), conditions[condition])

    def _ranked(self) -> dict[str, Play]:
        """The plays that a rank picks out without a tie."""
        by_length = sorted(self.plays, key=lambda play: play.yards)
        ranked = {"longest": by_length[-1], "shortest": by_length[0]}
        if len(by_length) > 2:
            ranked["second longest"] = by_length[-2]
        untied = {rank: play for rank, play in ranked.items() if self.yards.count(play.yards) == 1}
        return untied | {"first": self.plays[0], "last": self.plays[-1]}

    def lengths(self) -> Iterator[Draft]:
        if len(self.plays) < 2:
            return
        ranked, own = self._ranked(), f"{self.noun}{self.when}"
        for rank in self.random.sample(list(ranked), 2):
            play = ranked[rank]
            yield number(f"How many yards was {self.whose} {rank} {own}?", play.yards)
            if not self.player and (player := self.topic.player(play)):
                who = worded(self.random, "Who", "Which player")
                yield spans(f"{who} {self.topic.past} the {rank} {own}?", player)
        longest, shortest = f"{self.whose} longest {own}", worded(self.random, "", f" {self.noun}")
        gap = worded(
            self.random,
            f"How many yards longer was {longest} than the shortest{shortest}?",
            f"How many yards difference is there between {longest} and the shortest{shortest}?",
        )
        yield number(gap, max(self.yards) - min(self.yards))
        if len(self.plays) <= 3:  # an expression has at most three operands
            total = worded(
                self.random,
                f"How many total yards were {self.whose} {self.plural}{self.when}?",
                f"How many yards do all of {self.whose} {self.plural}{self.when} add up to?",
            )
            yield number(total, sum(self.yards))

    def players(self) -> Iterator[Draft]:
        scores = Counter(str(self.topic.player(play)) for play in self.plays)
        if not self.knows_players or len(scores) < 2:
            return
        did = f"{self.topic.past} {worded(self.random, self.plural, f'a {self.noun}')}{self.when}"
        yield spans(f"Which players {did}?", *scores)
        yield count(f"How many {worded(self.random, '', 'different ')}players {did}?", len(scores))
        one, other = self.random.sample(list(scores), 2)
        if scores[one] != scores[other]:
            more, pick = self.random.choice([("more", max), ("fewer", min)])
            question = f"Who {self.topic.past} {more} {self.plural}{self.when}, {one} or {other}?"
            yield spans(question, pick(one, other, key=scores.__getitem__))


def _other_yards(play: Play, random: Random) -> int:
    if play.kind == FIELD_GOAL:
        return random.randint(19, 56)
    return random.randint(1, random.choice([10, 30, 80]))


def write_sheet(passage: str, random: Random) -> Sheet:
    """Draws new yards for every play, so that the answers cannot be learnt by heart."""
    plays = [play._replace(yards=_other_yards(play, random)) for play in find_plays(passage)]
    drafts: list[Draft] = []
    for topic in _TOPICS:
        own = [play for play in plays if play.kind in topic.kinds]
        if len(own) > 1:
            asker = _Asker(topic, own, random)
            drafts += [*asker.counts(), *asker.lengths(), *asker.players()]
    return Sheet(rewritten(passage, {play.place: str(play.yards) for play in plays}), drafts)
