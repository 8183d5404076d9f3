"""The work of DuckDB and Polars in the race on files. It prints its result as `name=value` fields.

    peers.py make KIND FILE ROWS
    peers.py duckdb|polars QUERY INPUT OUTPUT
    peers.py digest QUERY OUTPUT
"""

import os
import sys
import time

os.environ["POLARS_MAX_THREADS"] = "2"

STATUS = "CASE hash(i, 1) % 7 WHEN 0 THEN 500 WHEN 1 THEN 404 WHEN 2 THEN 304 ELSE 200 END"
# Each has a record every 10 ms, with the time `moment`, and the options of its file.
INPUTS = {
    "ticks": (
        """strftime(moment, '%Y-%m-%dT%H:%M:%S.%gZ') AS time, concat('S', hash(i) % 500) AS symbol,
        (hash(i, 1) % 89000 + 1000) / 100 AS price, hash(i, 2) % 899 + 1 AS volume""",
        "FORMAT csv",
    ),
    "requests": (
        f"""strftime(moment, '%Y-%m-%dT%H:%M:%S.%gZ') AS time, concat('svc-', hash(i) % 50) AS service, md5(i::TEXT) AS trace,
        {{method: 'GET', path: concat('/api/items/', hash(i, 2) % 100000), status: {STATUS}}} AS http,
        (hash(i, 3) % 2000)::INT AS millis, ['blue', 'eu'] AS tags""",
        "FORMAT json",
    ),
    "log": (
        f"""concat('192.0.2.', hash(i) % 250, strftime(moment, ' - - [%d/%b/%Y:%H:%M:%S +0000] "GET /items/'), hash(i, 2) % 100000,
        ' HTTP/1.1" ', {STATUS}, ' ', hash(i, 3) % 50000, ' "-" "Mozilla/5.0 (X11; Linux x86_64)"')""",
        "FORMAT csv, HEADER false, QUOTE '', DELIMITER '\t'",
    ),
}
INPUTS["ticks.parquet"] = (INPUTS["ticks"][0].replace("strftime(moment, '%Y-%m-%dT%H:%M:%S.%gZ')", "moment").replace("hash(i, 2) % 899 + 1", "(hash(i, 2) % 899 + 1)::BIGINT"), "FORMAT parquet")
PATTERN = r'^(\S+) \S+ \S+ \[([^\]]+)\] "(\S+) \S+ \S+" (\d+) (\d+)'
# What is compared of each query's result.
COMPARED = {
    "candles": "symbol, open::DOUBLE, high::DOUBLE, low::DOUBLE, close::DOUBLE, volume::BIGINT",
    "errors": "service, errors::BIGINT, slowest::BIGINT",
    "traffic": "status::BIGINT, requests::BIGINT, bytes::BIGINT",
    "totals": "symbol, volume::BIGINT, high::DOUBLE",
    "convert": "symbol, price::DOUBLE, volume::BIGINT",
}


def sql(query: str, path: str) -> str:
    ticks = f"read_csv('{path}', auto_detect = false, header = true, columns = {{time: 'TIMESTAMP', symbol: 'TEXT', price: 'DOUBLE', volume: 'BIGINT'}})"
    requests = f"read_ndjson('{path}', columns = {{time: 'TIMESTAMP', service: 'TEXT', http: 'STRUCT(status INT)', millis: 'INT'}})"
    lines = f"read_csv('{path}', auto_detect = false, header = false, quote = '', delim = '\t', columns = {{line: 'TEXT'}})"
    groups = f"(SELECT unnest(regexp_extract(line, '{PATTERN}', ['client', 'time', 'verb', 'code', 'size'])) FROM {lines})"
    return {
        "candles": f"""FROM {ticks} SELECT symbol, date_trunc('minute', time), arg_min(price, time) AS open, max(price) AS high,
            min(price) AS low, arg_max(price, time) AS close, sum(volume) AS volume GROUP BY ALL""",
        "errors": f"""FROM {requests} SELECT service, date_trunc('minute', time), count() AS errors, max(millis) AS slowest
            WHERE http.status >= 400 GROUP BY ALL""",
        "traffic": f"""FROM {groups} SELECT code::INT AS status, date_trunc('minute', strptime(time, '%d/%b/%Y:%H:%M:%S %z')::TIMESTAMP),
            count() AS requests, sum(size::BIGINT) AS bytes GROUP BY ALL""",
        "totals": f"FROM '{path}' SELECT symbol, sum(volume) AS volume, max(price) AS high GROUP BY ALL",
        "convert": f"FROM {ticks} WHERE volume >= 100",
    }[query]


def duckdb_rows(statement: str) -> list[tuple[object, ...]]:
    import duckdb

    connection = duckdb.connect(config={"threads": 2})
    connection.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
    return connection.execute(statement).fetchall()


def run_polars(query: str, path: str, output: str) -> None:
    import polars as pl

    minute = pl.col("time").dt.truncate("1m")
    if query == "traffic":
        lines = pl.scan_csv(path, schema={"line": pl.String}, has_header=False, quote_char=None, separator="\t")
        groups = lines.select(pl.col("line").str.extract_groups(PATTERN)).unnest("line")
        requests = groups.select(time=pl.col("2").str.to_datetime("%d/%b/%Y:%H:%M:%S %z"), status=pl.col("4").cast(int), size=pl.col("5").cast(int))
        return requests.group_by("status", minute).agg(requests=pl.len(), bytes=pl.sum("size")).sink_csv(output)
    ticks = pl.scan_csv(path, schema={"time": pl.Datetime("ms", "UTC"), "symbol": pl.String, "price": pl.Float64, "volume": pl.Int64})
    if query == "convert":
        return ticks.filter(pl.col("volume") >= 100).sink_ndjson(output)
    candle = dict(open=pl.first("price"), high=pl.max("price"), low=pl.min("price"), close=pl.last("price"), volume=pl.sum("volume"))
    return ticks.group_by("symbol", minute).agg(**candle).sink_csv(output)


def main(action: str, subject: str, path: str, more: str = "") -> str:
    if action == "make":
        columns, options = INPUTS[subject]
        rows = f"(SELECT i, TIMESTAMP '2024-03-14 09:30:00' + i * INTERVAL 10 MILLISECOND AS moment FROM range({more}) numbers(i))"
        return f"rows={duckdb_rows(f'COPY (SELECT {columns} FROM {rows}) TO {path!r} ({options})')[0][0]}"
    if action == "digest":
        return "rows={} checksum={}".format(*duckdb_rows(f"SELECT count(), sum(hash({COMPARED[subject]})) FROM '{path}'")[0])
    __import__(action)  # so that its loading is not timed
    start = time.perf_counter()
    if action == "polars":
        run_polars(subject, path, more)
    else:
        duckdb_rows(f"COPY ({sql(subject, path)}) TO '{more}'")
    return f"seconds={time.perf_counter() - start}"


if __name__ == "__main__":
    print(main(*sys.argv[1:]))
