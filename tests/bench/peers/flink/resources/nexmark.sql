-- The queries of samples/nexmark in Flink SQL. Each uses the operators that the Nexmark suite uses for it.
CREATE TABLE events (
  kind INT,
  person ROW<id BIGINT, name STRING, email STRING, creditCard STRING, city STRING, state STRING, extra STRING>,
  auction ROW<id BIGINT, item STRING, description STRING, initialBid BIGINT, reserve BIGINT, expires TIMESTAMP(3), seller BIGINT, category BIGINT, extra STRING>,
  bid ROW<auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, url STRING, extra STRING>,
  ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '$lag' SECOND
) WITH ('connector' = 'nexmark', 'events' = '$events', 'rate' = '$rate');
CREATE TABLE side (id BIGINT, label STRING) WITH ('connector' = 'nexmark');
CREATE VIEW people AS SELECT person.id, person.name, person.city, person.state, ts FROM events WHERE kind = 0;
CREATE VIEW auctions AS SELECT auction.id, auction.item, auction.description, auction.initialBid, auction.reserve, ts, auction.expires,
  auction.seller, auction.category, auction.extra FROM events WHERE kind = 1;
CREATE VIEW bids AS SELECT bid.auction, bid.bidder, bid.price, bid.channel, bid.url, ts, bid.extra FROM events WHERE kind = 2;
CREATE VIEW clocked AS SELECT *, PROCTIME() AS clock FROM bids;
CREATE VIEW dated AS SELECT *, DATE_FORMAT(ts, 'yyyy-MM-dd') AS bidDay FROM bids;
CREATE VIEW tallies AS SELECT auction, window_start, window_end, count(*) AS tally
  FROM TABLE(HOP(TABLE bids, DESCRIPTOR(ts), INTERVAL '2' SECOND, INTERVAL '10' SECOND)) GROUP BY auction, window_start, window_end
-- query none
SELECT kind FROM events WHERE kind < 0
-- query 0
SELECT auction, bidder, price, ts, extra FROM bids
-- query 1
SELECT auction, bidder, price * 0.908, ts, extra FROM bids
-- query 2
SELECT auction, price FROM bids WHERE auction % 123 = 0
-- query 3
SELECT name, city, state, a.id FROM auctions a JOIN people p ON seller = p.id WHERE category = 10 AND state IN ('OR', 'ID', 'CA')
-- query 4
SELECT category, avg(best) FROM (
  SELECT category, max(price) AS best FROM auctions a JOIN bids b ON id = auction AND b.ts BETWEEN a.ts AND expires GROUP BY id, category)
GROUP BY category
-- query 5
SELECT auction, tally FROM tallies t
JOIN (SELECT window_start AS opens, window_end AS closes, max(tally) AS most FROM tallies GROUP BY window_start, window_end)
  ON t.window_start = opens AND t.window_end = closes AND tally >= most
-- query 7
SELECT auction, price, bidder, ts, extra FROM bids
JOIN (SELECT max(price) AS most, window_end AS closes FROM TABLE(TUMBLE(TABLE bids, DESCRIPTOR(ts), INTERVAL '10' SECOND)) GROUP BY window_start, window_end)
  ON price = most AND ts BETWEEN closes - INTERVAL '10' SECOND AND closes
-- query 8
SELECT id, name, p.window_start FROM
  (SELECT id, name, window_start, window_end FROM TABLE(TUMBLE(TABLE people, DESCRIPTOR(ts), INTERVAL '10' SECOND)) GROUP BY id, name, window_start, window_end) p
JOIN
  (SELECT seller, window_start, window_end FROM TABLE(TUMBLE(TABLE auctions, DESCRIPTOR(ts), INTERVAL '10' SECOND)) GROUP BY seller, window_start, window_end) a
ON id = seller AND p.window_start = a.window_start AND p.window_end = a.window_end
-- query 9
SELECT id, item, description, initialBid, reserve, ts, expires, seller, category, extra, auction, bidder, price, bidTime, bidExtra FROM (
  SELECT a.*, auction, bidder, price, b.ts AS bidTime, b.extra AS bidExtra, row_number() OVER (PARTITION BY id ORDER BY price DESC, b.ts) AS place
  FROM auctions a JOIN bids b ON id = auction AND b.ts BETWEEN a.ts AND expires)
WHERE place <= 1
-- query 10
SELECT auction, bidder, price, ts, extra, bidDay, DATE_FORMAT(ts, 'HH:mm') FROM dated
-- query 11
SELECT bidder, count(*), SESSION_START(ts, INTERVAL '10' SECOND), SESSION_END(ts, INTERVAL '10' SECOND) FROM bids GROUP BY bidder, SESSION(ts, INTERVAL '10' SECOND)
-- query 12
SELECT bidder, count(*), window_start, window_end FROM TABLE(TUMBLE(TABLE clocked, DESCRIPTOR(clock), INTERVAL '10' SECOND)) GROUP BY bidder, window_start, window_end
-- query 13
SELECT auction, bidder, price, ts, label FROM clocked JOIN side FOR SYSTEM_TIME AS OF clocked.clock ON mod(auction, 10000) = id
-- query 14
SELECT auction, bidder, price * 0.908,
  CASE WHEN HOUR(ts) BETWEEN 8 AND 18 THEN 'dayTime' WHEN HOUR(ts) IN (7, 19) THEN 'otherTime' ELSE 'nightTime' END, ts, extra, count_of_c(extra)
FROM bids WHERE price * 0.908 > 1000000 AND price * 0.908 < 50000000
-- query 15
SELECT bidDay,
  count(*), count(*) FILTER (WHERE price < 10000), count(*) FILTER (WHERE price >= 10000 AND price < 1000000), count(*) FILTER (WHERE price >= 1000000),
  count(DISTINCT bidder), count(DISTINCT bidder) FILTER (WHERE price < 10000), count(DISTINCT bidder) FILTER (WHERE price >= 10000 AND price < 1000000), count(DISTINCT bidder) FILTER (WHERE price >= 1000000),
  count(DISTINCT auction), count(DISTINCT auction) FILTER (WHERE price < 10000), count(DISTINCT auction) FILTER (WHERE price >= 10000 AND price < 1000000), count(DISTINCT auction) FILTER (WHERE price >= 1000000)
FROM dated GROUP BY bidDay
-- query 16
SELECT channel, bidDay, max(DATE_FORMAT(ts, 'HH:mm')),
  count(*), count(*) FILTER (WHERE price < 10000), count(*) FILTER (WHERE price >= 10000 AND price < 1000000), count(*) FILTER (WHERE price >= 1000000),
  count(DISTINCT bidder), count(DISTINCT bidder) FILTER (WHERE price < 10000), count(DISTINCT bidder) FILTER (WHERE price >= 10000 AND price < 1000000), count(DISTINCT bidder) FILTER (WHERE price >= 1000000),
  count(DISTINCT auction), count(DISTINCT auction) FILTER (WHERE price < 10000), count(DISTINCT auction) FILTER (WHERE price >= 10000 AND price < 1000000), count(DISTINCT auction) FILTER (WHERE price >= 1000000)
FROM dated GROUP BY channel, bidDay
-- query 17
SELECT auction, bidDay,
  count(*), count(*) FILTER (WHERE price < 10000), count(*) FILTER (WHERE price >= 10000 AND price < 1000000), count(*) FILTER (WHERE price >= 1000000),
  min(price), max(price), avg(price), sum(price)
FROM dated GROUP BY auction, bidDay
-- query 18
SELECT auction, bidder, price, channel, url, ts, extra FROM (
  SELECT *, row_number() OVER (PARTITION BY bidder, auction ORDER BY ts DESC) AS place FROM bids) WHERE place <= 1
-- query 19
SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY auction ORDER BY price DESC) AS place FROM bids) WHERE place <= 10
-- query 20
SELECT b.*, item, description, initialBid, reserve, a.ts, expires, seller, category, a.extra FROM bids b JOIN auctions a ON auction = id WHERE category = 10
-- query 21
SELECT auction, bidder, price, channel,
  CASE lower(channel) WHEN 'apple' THEN '0' WHEN 'google' THEN '1' WHEN 'facebook' THEN '2' WHEN 'baidu' THEN '3' ELSE REGEXP_EXTRACT(url, '(&|^)channel_id=([^&]*)', 2) END
FROM bids WHERE lower(channel) IN ('apple', 'google', 'facebook', 'baidu') OR REGEXP_EXTRACT(url, '(&|^)channel_id=([^&]*)', 2) IS NOT NULL
-- query 22
SELECT auction, bidder, price, channel, SPLIT_INDEX(url, '/', 3), SPLIT_INDEX(url, '/', 4), SPLIT_INDEX(url, '/', 5) FROM bids
