"""Random rows for the struct `Everything` of tests/docs/platform.cpp, as its JSON."""

import json
import random


def rows(count=200):
    chance = random.Random(1)
    text = lambda: chance.choice(["", "a", "größe €", "it's \"so\"\\\n", "007", "null"])
    leg = lambda: {"size": chance.randint(-(2**15), 2**15 - 1), "venue": chance.choice([None, text()])}
    return [{
        "id": 2**63 - 1 - id, "flag": id % 2 == 0, "ratio": chance.choice([0.1, -3.5e20, "NaN"]), "price": chance.choice([chance.random(), 1e300, "-Infinity"]),
        "name": text(), "side": chance.choice(["Buy", "Sell"]), "time": f"{chance.randint(1700, 2200)}-03-14T09:30:00.{chance.randrange(10**5):05}1Z",
        "day": f"{chance.randint(1000, 9999)}-12-31", "took": chance.choice(["1ms", "-90s", "7d"]), "maybe": chance.choice([None, -(2**63)]),
        "tags": [text() for _ in range(id % 3)], "rates": {str(key): chance.random() for key in range(id % 3)}, "leg": leg(), "legs": [leg() for _ in range(id % 4)],
        "blob": list(chance.randbytes(id % 5)), "both": [id, text()], "either": chance.choice([{"0": id}, {"1": text()}]), "cost": f"{chance.randrange(-10**15, 10**15)}.125",
    } for id in range(count)]


def as_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def of_lines(text):
    return sorted(map(json.loads, text.splitlines()), key=lambda row: -row["id"])
