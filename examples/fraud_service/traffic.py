"""Simulated orders. The model's AUC is 0.95 in every country, until two things go wrong."""

import random

LARGE = {"br": 5000, "de": 5000, "us": 5000}
SMALL = {"ee": 150, "is": 60, "lu": 120, "mt": 80, "nz": 200, "uy": 100}
SHIFTED, FOOLED = "br", "de"

FRAUD_RATE = 0.1
SEPARATION = 2.326  # between the risks of frauds and of the rest, for an AUC of 0.95
SHIFT = 1.0  # added to every risk, which changes the scores but not their order
UNRELATED = 0.178  # share of orders whose risk says nothing: the same scores, but an AUC of 0.87


def orders(seed: int, *, healthy: bool) -> list[dict]:
    chance = random.Random(seed)
    countries = [country for country, count in (LARGE | SMALL).items() for _ in range(count)]
    chance.shuffle(countries)
    return [
        {"id": id, "country": country} | _outcome(chance, None if healthy else country)
        for id, country in enumerate(countries)
    ]


def _outcome(chance: random.Random, country: str | None) -> dict:
    fraud = chance.random() < FRAUD_RATE
    risk = chance.gauss(SEPARATION * fraud + SHIFT * (country == SHIFTED), 1)
    if country == FOOLED and chance.random() < UNRELATED:
        fraud = chance.random() < FRAUD_RATE
    return {"risk": risk, "fraud": fraud}
