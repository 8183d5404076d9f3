"""Checks each NEXMark query against a plain loop over the events that query 0 prints."""

import unittest
from collections import Counter, defaultdict, namedtuple
from datetime import datetime, timedelta, timezone
from functools import cache
from itertools import accumulate

from harness import Case, run

Person = namedtuple("Person", "id name city state time")
Auction = namedtuple("Auction", "id seller category reserve expires time")
Bid = namedtuple("Bid", "auction bidder price time")
House = namedtuple("House", "events people auctions bids")

# Times are in milliseconds.
WINDOW, SLIDE, SELLER_LIFE = 10_000, 2_000, 600_000
EPOCH, MILLISECOND = datetime(1970, 1, 1, tzinfo=timezone.utc), timedelta(milliseconds=1)

EVENTS = 51_200
# At the fast rate many events share a time. At the slow one, windows are small enough to have
# ties, and sellers outlive the join of query 3.
FAST, SLOW = 2_000, 1


def value(text):
    if text.isdigit():
        return int(text)
    if text[0].isdigit():
        return (datetime.fromisoformat(text.replace("Z", "+00:00")) - EPOCH) // MILLISECOND
    return text


def rows(query, rate, *flags):
    result = run("nexmark", query, "-D", f"events={EVENTS}", "-D", f"rate={rate}", *flags)
    if result.returncode != 0 or result.stderr:  # a late record would give a warning
        raise AssertionError(result.stderr)
    return [tuple(map(value, line.split())) for line in result.stdout.splitlines()]


@cache
def house_at(rate):
    kinds = {len(kind._fields): kind for kind in (Person, Auction, Bid)}
    events = [kinds[len(row)](*row) for row in rows(0, rate)]
    return House(events, *([event for event in events if type(event) is kind] for kind in kinds.values()))


def window_ends(time):
    last_start = time - time % SLIDE
    return range(last_start + SLIDE, last_start + WINDOW + 1, SLIDE)


def sales(house):
    """Each auction that has a winner, with the price, in the order in which they close."""
    auctions, prices = {auction.id: auction for auction in house.auctions}, {}
    for bid in house.bids:
        auction = auctions[bid.auction]
        if auction.time <= bid.time < auction.expires and bid.price >= auction.reserve:
            prices[auction] = max(prices.get(auction, 0), bid.price)
    return sorted(prices.items(), key=lambda sale: (sale[0].expires, sale[0].id))


def pass_through(house):
    yield from house.events


def currency_conversion(house):
    for bid in house.bids:
        yield bid._replace(price=bid.price * 908 // 1000)


def selection(house):
    for bid in house.bids:
        if bid.auction % 123 == 0:
            yield bid.auction, bid.price


def local_item_suggestion(house):
    people = {person.id: person for person in house.people}
    for auction in house.auctions:
        seller = people[auction.seller]
        if auction.category == 10 and seller.state in ("OR", "ID", "CA") and auction.time - seller.time <= SELLER_LIFE:
            yield seller.name, seller.city, seller.state, auction.id


def average_price_by_category(house):
    windows = defaultdict(list)
    for auction, price in sales(house):
        for end in window_ends(auction.expires):
            windows[end, auction.category].append(price)
    for (end, category), prices in windows.items():
        yield end, category, sum(prices) // len(prices)


def hot_items(house):
    windows = defaultdict(Counter)
    for bid in house.bids:
        for end in window_ends(bid.time):
            windows[end][bid.auction] += 1
    for end, counts in windows.items():
        most = max(counts.values())
        yield from ((end, auction, count) for auction, count in counts.items() if count == most)


def average_price_by_seller(house):
    sellers = defaultdict(list)
    for auction, price in sales(house):
        sellers[auction.seller].append(price)
        latest = sellers[auction.seller][-10:]
        yield auction.seller, sum(latest) // len(latest)


def highest_bid(house):
    highest = Counter()
    for bid in house.bids:
        highest[bid.time // WINDOW] = max(highest[bid.time // WINDOW], bid.price)
    yield from (bid for bid in house.bids if bid.price == highest[bid.time // WINDOW])


def new_sellers(house):
    people = {person.id: person for person in house.people}
    for auction in house.auctions:
        seller = people[auction.seller]
        if seller.time // WINDOW == auction.time // WINDOW:
            yield seller.id, seller.name, auction.reserve


LOOPS = [
    pass_through,
    currency_conversion,
    selection,
    local_item_suggestion,
    average_price_by_category,
    hot_items,
    average_price_by_seller,
    highest_bid,
    new_sellers,
]


class Nexmark(Case):
    def check(self, rate, *runs):
        for query, loop in enumerate(LOOPS):
            expected = Counter(loop(house_at(rate)))
            self.assertTrue(expected, f"query {query} has an empty answer")
            for flags in runs:
                with self.subTest(query=query, flags=flags):
                    found = Counter(rows(query, rate, *flags))
                    missing, extra = list(expected - found), list(found - expected)
                    self.assertEqual((missing[:3], extra[:3]), ([], []))

    def test_queries_where_events_share_times(self):
        closings = Counter((auction.seller, auction.expires) for auction, _ in sales(house_at(FAST)))
        self.assertGreater(max(closings.values()), 1)
        self.check(FAST, ["--parallelism", 1], ["--parallelism", 3], ["--parallelism", 3, "--workers", 2])

    def test_queries_where_windows_have_ties(self):
        house = house_at(SLOW)
        self.assertGreater(max(Counter(end for end, _, _ in hot_items(house)).values()), 1)
        self.assertGreater(max(Counter(bid.time // WINDOW for bid in highest_bid(house)).values()), 1)
        self.check(SLOW, ["--parallelism", 3])

    def test_the_events_are_mixed_skewed_and_a_little_out_of_order(self):
        events, people, auctions, bids = house_at(FAST)
        self.assertEqual([len(kind) for kind in (people, auctions, bids)], [EVENTS // 50 * n for n in (1, 3, 46)])

        def hot_share(ids):
            return sum(each % 100 == 0 for each in ids) / len(ids)

        self.assertAlmostEqual(hot_share([bid.auction for bid in bids]), 0.5, delta=0.05)
        self.assertAlmostEqual(hot_share([bid.bidder for bid in bids]), 0.75, delta=0.05)
        self.assertAlmostEqual(hot_share([auction.seller for auction in auctions]), 0.75, delta=0.05)

        times = [event.time for event in events]
        lag = max(newest - time for newest, time in zip(accumulate(times, max), times))
        self.assertTrue(0 < lag <= 128 * 1000 / FAST, lag)

    def test_wrong_calls(self):
        for args, message in (
            ([], "5  hot items"),
            ([9], "give the number of one query"),
            ([1, 2], "give the number of one query"),
            ([1, "-D", "events=-1"], "events"),
            ([1, "-D", "rate=0"], "rate must be at least 1"),
        ):
            result = run("nexmark", *args)
            self.assertEqual((result.returncode, result.stdout), (2, ""))
            self.assertIn(message, result.stderr)


if __name__ == "__main__":
    unittest.main()
