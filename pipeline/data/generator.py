"""Seeded DROP-format data for the demo: football, census and history, with invented names.

Between them the questions need every head, and some need numbers that only the `paper`
extractor reads: decimals, and words from twenty up.
"""

import random
from typing import Any

from pipeline.data.settings import GeneratorSettings

Pairs = list[tuple[str, dict[str, Any]]]

_TEAMS = ["Otters", "Herons", "Badgers", "Comets", "Millers", "Lynx", "Pilots", "Wasps"]
_FIRST_NAMES = ["Arlo", "Bram", "Cato", "Dario", "Emeric", "Fitz", "Gil", "Hale", "Ivo", "Joss"]
_LAST_NAMES = ["Quill", "Rook", "Sable", "Thorn", "Usk", "Vane", "Wick", "Yarrow", "Zell", "Oake"]
_PLACES = ["Aldmere", "Brinwick", "Corvale", "Dunmarsh", "Elsby", "Farrowgate", "Glenholt"]
_TRADES = ["farmers", "miners", "weavers", "sailors", "clerks", "potters"]
_MONTHS = ["January", "March", "April", "June", "July", "September", "October", "December"]
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_UNITS = ["", "-one", "-two", "-three", "-four", "-five", "-six", "-seven", "-eight", "-nine"]


def _number(value: int | str) -> dict[str, Any]:
    return {"number": str(value)}


def _spans(*texts: str) -> dict[str, Any]:
    return {"spans": list(texts)}


def _tenths(value: int) -> str:
    return f"{value // 10}.{value % 10}"


def _spelled(value: int) -> str:
    return _TENS[value // 10 - 2] + _UNITS[value % 10]


def _people(rng: random.Random, count: int) -> list[str]:
    names = zip(rng.sample(_FIRST_NAMES, count), rng.sample(_LAST_NAMES, count), strict=True)
    return [" ".join(name) for name in names]


def _football(rng: random.Random) -> tuple[str, Pairs]:
    winner, loser = rng.sample(_TEAMS, 2)
    runner, passer, catcher = _people(rng, 3)
    run, throw = rng.randint(10, 35), rng.randint(40, 80)
    low, high = sorted(rng.sample(range(10, 50), 2))
    goals = rng.randint(1, 4)
    plays = [
        f"{runner} scored on a {run}-yard run.",
        f"{passer} threw a {throw}-yard pass to {catcher}.",
        *(f"A field goal followed from {rng.randint(20, 55)} yards." for _ in range(goals)),
    ]
    rng.shuffle(plays)
    return " ".join([f"The {winner} beat the {loser} {high}-{low}.", *plays]), [
        ("Who scored on a run?", _spans(runner)),
        ("Who caught the pass?", _spans(catcher)),
        ("Which two players shared the passing play?", _spans(passer, catcher)),
        ("How many field goals were kicked?", _number(goals)),
        ("How many points decided the game?", _number(high - low)),
        ("How many yards longer was the pass than the run?", _number(throw - run)),
        ("Did the first side named win or lose?", _spans("win")),
    ]


def _census(rng: random.Random) -> tuple[str, Pairs]:
    place = rng.choice(_PLACES)
    larger, smaller = rng.sample(_TRADES, 2)
    households, families = rng.randint(3000, 9000), rng.randint(1000, 2900)
    high, low = rng.randint(300, 600), rng.randint(50, 290)
    facts = [
        f"It had {households:,} households and {families:,} families.",
        f"The {larger} made up {_tenths(high)}% of workers, the {smaller} only {_tenths(low)}%.",
    ]
    rng.shuffle(facts)
    return " ".join([f"A census of {place} was taken in {rng.randint(1950, 2010)}.", *facts]), [
        ("Where was the census taken?", _spans(place)),
        ("How many more households than families were there?", _number(households - families)),
        ("Were there more homes or kin groups?", _spans("homes")),
        (f"How many percent were {larger} or {smaller}?", _number(_tenths(high + low))),
        (
            f"How many percent more {larger} than {smaller} were there?",
            _number(_tenths(high - low)),
        ),
        ("Which trade was the largest?", _spans(larger)),
    ]


def _history(rng: random.Random) -> tuple[str, Pairs]:
    place, month, (leader,) = rng.choice(_PLACES), rng.choice(_MONTHS), _people(rng, 1)
    day, began, years = rng.randint(1, 28), rng.randint(1400, 1800), rng.randint(10, 40)
    ships, lost = rng.randint(60, 99), rng.randint(20, 45)
    facts = [
        f"{leader} sailed with {_spelled(ships)} ships, and storms sank {_spelled(lost)} of them.",
        f"Peace came in {began + years}.",
    ]
    rng.shuffle(facts)
    return " ".join([f"The siege of {place} began on {day} {month} {began}.", *facts]), [
        ("When did the siege begin?", {"date": {"day": day, "month": month, "year": began}}),
        ("In what year did peace come?", {"date": {"year": began + years}}),
        ("How many years did the war last?", _number(years)),
        ("How many ships were left after the storms?", _number(ships - lost)),
        ("Who led the fleet?", _spans(leader)),
        ("Which came first, the blockade or the treaty?", _spans("blockade")),
    ]


def generate(settings: GeneratorSettings) -> dict[str, Any]:
    rng = random.Random(settings.seed)
    writers, passages = {"football": _football, "census": _census, "history": _history}, {}
    for index in range(settings.passages):
        kind = settings.kinds[index % len(settings.kinds)]
        passage_id, (passage, pairs) = f"{kind}_{index}", writers[kind](rng)
        passages[passage_id] = {
            "passage": passage,
            "qa_pairs": [
                {"query_id": f"{passage_id}_{number}", "question": question, "answer": answer}
                for number, (question, answer) in enumerate(pairs)
            ],
        }
    return passages
