"""Simulated orders. The model's AUC is 0.95 in every country, until two features break."""

import random

LARGE = {"br": 5000, "de": 5000, "us": 5000}
SMALL = {"ee": 150, "is": 60, "lu": 120, "mt": 80, "nz": 200, "uy": 100}
IN_CENTS, WITHOUT_AGE = "br", "de"

FRAUD_RATE = 0.1
MISTAKEN = 0.02  # share of honest orders that are charged back, and later reversed
SEPARATION = 2.326  # between the risks of frauds and of the rest, for an AUC of 0.95
SHIFT = 1.0  # Amounts in cents add it to every risk, which changes the scores but not their order.
UNRELATED = 0.178  # Without ages, this share of risks say nothing: the same scores, AUC 0.87.


def orders(seed: int, *, healthy: bool) -> list[dict]:
    chance = random.Random(seed)
    countries = [country for country, count in (LARGE | SMALL).items() for _ in range(count)]
    chance.shuffle(countries)
    return [
        {"id": f"{seed}-{number}", "country": country}
        | _order(chance, None if healthy else country)
        for number, country in enumerate(countries)
    ]


def _order(chance: random.Random, country: str | None) -> dict:
    fraud = chance.random() < FRAUD_RATE
    risk = chance.gauss(SEPARATION * fraud + SHIFT * (country == IN_CENTS), 1)
    if country == WITHOUT_AGE and chance.random() < UNRELATED:
        fraud = chance.random() < FRAUD_RATE
    amount = round(chance.lognormvariate(3.5, 1), 2)
    return {
        "amount": round(amount * 100) if country == IN_CENTS else amount,
        "account_age": None if country == WITHOUT_AGE else round(chance.expovariate(1 / 400)),
        "device": chance.choice(["android", "ios", "web"]),
        "risk": risk,
        "new_risk": risk + chance.gauss(0.3 * fraud, 0.3),  # The challenger knows a little more.
        "fraud": fraud,
        "charged_back": fraud or chance.random() < MISTAKEN,
    }
