"""What the job of tests/pipelines must give, worked out with no engine."""

from collections import Counter, defaultdict


def sessions(events, gap):
    runs = []
    for time, id in events:
        if runs and time - runs[-1][-1][0] < gap:
            runs[-1].append((time, id))
        else:
            runs.append([(time, id)])
    return runs


def lines_of_key(key, events, broadcast):
    """`events` are (time, id), by time."""
    for tag, size in (("fixed", 100), ("sliding", 300)):
        sums = Counter()
        for time, id in events:
            for start in range(time // 100 * 100, time - size, -100):
                sums[start] += id
        yield from ((tag, key, start, total) for start, total in sums.items())
    for run in sessions(events, 30):
        yield from ((tag, key, run[0][0], sum(id for _, id in run)) for tag in ("session", "revised"))
    for end in range(2, len(events) + 2, 2):
        last = events[max(end - 3, 0) : end]
        yield "triple", key, last[0][0], sum(id for _, id in last)

    yield from (("count", key, count + 1) for count in range(len(events)))
    yield from (("streak", key, count + 1) for run in sessions(events, 25) for count in range(len(run)))
    yield "total", key, sum(id for _, id in events)
    quiet_until = 0
    for time, id in events:
        if time >= quiet_until:
            quiet_until = time + 50
            yield "first", id

    seen = 0
    for run in sessions(events, 40):
        seen += len(run)
        yield "silent", key, run[-1][0] + 40, seen
    yield "shared", key, broadcast

    for index, (time, left) in enumerate(events):
        for other, right in events[max(index - 50, 0) : index + 50] if left % 2 == 0 else ():
            if right % 2 == 1 and time // 50 == other // 50:
                yield "joined", left, right
            if right % 2 == 1 and -10 <= other - time <= 20:
                yield "near", left, right


def matches(events):
    """Two even ids and then an odd one within 100 ms, with no overlap."""
    start = 0
    while start < len(events):
        taken = []
        for index, (time, id) in enumerate(events[start : start + 100], start):
            if time < events[start][0] + 100 and len(taken) < 3 and id % 2 == len(taken) // 2:
                taken.append(index)
        found = len(taken) == 3 and taken[0] == start
        if found:
            yield "match", *(events[index][1] for index in taken)
        start = taken[-1] + 1 if found else start + 1


def regions(keys):
    in_time_order = sorted((time, id, key) for key, own in keys.items() for time, id in own)
    orders = {id % 997: (id, key) for _, id, key in in_time_order}
    customers = {key: id for _, id, key in in_time_order if id % 2 == 1}
    amounts = defaultdict(list)
    for id, customer in orders.values():
        if id % 11 != 0:
            amounts[customers[customer] % 5].append(id)
    return [("region", region, sum(own), min(own)) for region, own in amounts.items()]


def expected(events, newer_state=False):
    keys = defaultdict(list)
    for id in range(events):
        keys[(id * 2654435761 >> 7) % 23].append((id ^ 7, id))
    rows = [("hello", 1), ("goodbye", 1), ("sum", sum(range(events // 100)))]
    rows += [row for key, own in keys.items() for row in lines_of_key(key, sorted(own), events // 100)]
    if newer_state:
        rows += [row for own in keys.values() for row in matches(sorted(own))] + regions(keys)
    return Counter(" ".join(map(str, row)) for row in rows)


def differences(lines, wanted):
    """The lines that are missing and those that are too many, once retractions are taken off."""
    got = Counter()
    for line in lines:
        retracts = line.startswith("retracted")
        got[line.replace("retracted", "revised")] += -1 if retracts else 1
    return sorted(wanted - got)[:5], sorted(got - wanted)[:5]
