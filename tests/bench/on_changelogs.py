"""Shows that a change to a changelog costs about the same however large its group is."""

import json
import random
import subprocess
import sys
import time
from pathlib import Path


def seconds_for(osprey: Path, scratch: Path, orders: int, customers: int, memory: str) -> float:
    chance = random.Random(1)
    ids = [*range(orders), *(chance.randrange(orders) for _ in range(orders))]
    (scratch / "orders.csv").write_text("id,customer,amount\n" + "".join(f"{id},{id % customers},{chance.randrange(10**6)}\n" for id in ids))
    (scratch / "customers.csv").write_text("id,region\n" + "".join(f"{id},r{id}\n" for id in range(customers)))
    operators = {
        "orderRows": {"plugin": "readCsv", "properties": {"path": "orders.csv"}},
        "customerRows": {"plugin": "readCsv", "properties": {"path": "customers.csv"}},
        "orders": {"plugin": "latest", "input": "orderRows", "properties": {"by": "id"}},
        "customers": {"plugin": "latest", "input": "customerRows", "properties": {"by": "id"}},
        "sales": {"plugin": "joinChangelogs", "inputs": ["orders", "customers"], "properties": {"by": "customer"}},
        "regions": {"plugin": "regroup", "input": "sales", "properties": {"by": "region", "count": "orders", "max": {"largest": "amount"}}},
        "rows": {"plugin": "snapshot", "input": "regions"},
        "out": {"plugin": "writeJsonLines", "input": "rows"},
    }
    (scratch / "job.yaml").write_text(json.dumps({"operators": operators}))
    start = time.monotonic()
    rows = subprocess.check_output([osprey.resolve(), "run", "job.yaml", "--parallelism", "1", "-D", f"osprey.state.memory={memory}"], cwd=scratch)
    seconds = time.monotonic() - start
    if sum(json.loads(row)["orders"] for row in rows.splitlines()) != orders:
        sys.exit("bench: the regions do not have all the orders")
    return seconds


def compare(binaries: Path, scratch: Path, orders: int) -> None:
    print(f"{orders:,} orders and as many amendments, joined to their customers and regrouped with a maximum.")
    first = None
    for customers, memory in (1000, "auto"), (1, "auto"), (1, f"{orders // 4}KB"):
        seconds = seconds_for(binaries / "osprey", scratch, orders, customers, memory)
        first = first or seconds
        print(f"{orders // customers:9,} orders to a customer, memory {memory:8}{seconds:7.1f} s{seconds / first:6.1f}x", flush=True)
