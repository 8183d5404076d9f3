-- The answer to each NEXMark query, for SQLite. Times are in milliseconds, and `iso` prints one.
-- Where the suite leaves a tie open, these order it by the bid's fields, as `topK` does.
CREATE VIEW winning AS SELECT * FROM (
  SELECT a.*, b.bidder, b.price, b.time AS bidTime, b.extra AS bidExtra,
    row_number() OVER (PARTITION BY a.id ORDER BY b.price DESC, b.time, b.bidder, b.channel, b.extra) AS place
  FROM auction a JOIN bid b ON b.auction = a.id AND b.time BETWEEN a.time AND a.expires) WHERE place = 1;
CREATE VIEW ranked AS SELECT *, date(time / 1000, 'unixepoch') AS day, strftime('%H:%M', time / 1000, 'unixepoch') AS minute,
  price < 10000 AS low, price >= 10000 AND price < 1000000 AS middle, price >= 1000000 AS high FROM bid;
CREATE VIEW hop AS SELECT auction, time / 2000 - value AS start, count(*) AS bids FROM bid, json_each('[0,1,2,3,4]') GROUP BY 1, 2;
-- 0
SELECT auction, bidder, price, iso(time), extra FROM bid
-- 1
SELECT auction, bidder, price * 908 / 1000.0, iso(time), extra FROM bid
-- 2
SELECT auction, price FROM bid WHERE auction % 123 = 0
-- 3
SELECT name, city, state, a.id FROM auction a JOIN person p ON seller = p.id WHERE category = 10 AND state IN ('OR', 'ID', 'CA')
-- 4
SELECT category, sum(price) / count(*) FROM winning GROUP BY category
-- 5
SELECT auction, bids FROM (SELECT *, max(bids) OVER (PARTITION BY start) AS most FROM hop) WHERE bids = most
-- 6
SELECT seller, sum(price) OVER recent / count(*) OVER recent FROM winning WINDOW recent AS (PARTITION BY seller ORDER BY bidTime, id ROWS 10 PRECEDING)
-- 7
SELECT auction, price, bidder, iso(time), extra FROM bid
  JOIN (SELECT max(price) AS most, time / 10000 * 10000 AS start FROM bid GROUP BY 2) ON price = most AND time BETWEEN start AND start + 10000
-- 8
SELECT DISTINCT p.id, name, iso(p.time / 10000 * 10000) FROM person p JOIN auction a ON seller = p.id AND p.time / 10000 = a.time / 10000
-- 9
SELECT id, item, description, initialBid, reserve, iso(time), iso(expires), seller, category, extra, id, bidder, price, iso(bidTime), bidExtra FROM winning
-- 10
SELECT auction, bidder, price, iso(time), extra, day, minute FROM ranked
-- 11
SELECT bidder, count(*), iso(min(time)), iso(max(time) + 10000) FROM (
  SELECT *, sum(starts) OVER (PARTITION BY bidder ORDER BY time) AS session FROM (
    SELECT bidder, time, coalesce(time - lag(time) OVER (PARTITION BY bidder ORDER BY time) >= 10000, 1) AS starts FROM bid))
  GROUP BY bidder, session
-- 12
SELECT bidder, count(*) FROM bid GROUP BY bidder
-- 13
SELECT auction, bidder, price, iso(time), auction % 10000 FROM bid
-- 14
SELECT auction, bidder, price * 908 / 1000.0,
  CASE WHEN time / 3600000 % 24 BETWEEN 8 AND 18 THEN 'dayTime' WHEN time / 3600000 % 24 IN (7, 19) THEN 'otherTime' ELSE 'nightTime' END,
  iso(time), extra, length(extra) - length(replace(extra, 'c', '')) FROM bid WHERE price * 908 > 1e9 AND price * 908 < 5e10
-- 15
SELECT day, count(*), sum(low), sum(middle), sum(high),
  count(DISTINCT bidder), count(DISTINCT bidder) FILTER (WHERE low), count(DISTINCT bidder) FILTER (WHERE middle), count(DISTINCT bidder) FILTER (WHERE high),
  count(DISTINCT auction), count(DISTINCT auction) FILTER (WHERE low), count(DISTINCT auction) FILTER (WHERE middle), count(DISTINCT auction) FILTER (WHERE high)
  FROM ranked GROUP BY day
-- 16
SELECT channel, day, max(minute), count(*), sum(low), sum(middle), sum(high),
  count(DISTINCT bidder), count(DISTINCT bidder) FILTER (WHERE low), count(DISTINCT bidder) FILTER (WHERE middle), count(DISTINCT bidder) FILTER (WHERE high),
  count(DISTINCT auction), count(DISTINCT auction) FILTER (WHERE low), count(DISTINCT auction) FILTER (WHERE middle), count(DISTINCT auction) FILTER (WHERE high)
  FROM ranked GROUP BY channel, day
-- 17
SELECT auction, day, count(*), sum(low), sum(middle), sum(high), min(price), max(price), sum(price) / count(*), sum(price) FROM ranked GROUP BY auction, day
-- 18
SELECT auction, bidder, price, channel, url, iso(time), extra FROM (SELECT *, max(time) OVER (PARTITION BY bidder, auction) AS last FROM bid) WHERE time = last
-- 19
SELECT auction, bidder, price, channel, url, iso(time), extra, place FROM (
  SELECT *, row_number() OVER (PARTITION BY auction ORDER BY price DESC, bidder, channel, time, extra) AS place FROM bid) WHERE place <= 10
-- 20
SELECT auction, bidder, price, channel, url, iso(b.time), b.extra, item, description, initialBid, reserve, iso(a.time), iso(expires), seller, category, a.extra
  FROM bid b JOIN auction a ON auction = id WHERE category = 10
-- 21
SELECT * FROM (SELECT auction, bidder, price, channel,
  CASE lower(channel) WHEN 'apple' THEN 0 WHEN 'google' THEN 1 WHEN 'facebook' THEN 2 WHEN 'baidu' THEN 3 ELSE extract('(?:&|^)channel_id=([^&]*)', url) END AS id
  FROM bid) WHERE id IS NOT NULL
-- 22
SELECT auction, bidder, price, channel, extract('(?:.*?/){3}(.*?)/', url), extract('(?:.*?/){4}(.*?)/', url), extract('(?:.*?/){5}(.*?)/', url) FROM bid
