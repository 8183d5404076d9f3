"""Times workloads on one Flink cluster, as Osprey's jobs and as Java's.

As a program it runs one of Java's: on_flink.py CLUSTER_FOLDER JAR_ID WORKLOAD INPUT
"""

import shutil
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import peer_builds
from measure import Entry, race
from programs import Programs

sys.path += [str(Path(__file__).resolve().parents[1] / name) for name in ("flink", "services")]
from cluster import Cluster


def upload(cluster: Cluster, scratch: Path) -> str:
    if not peer_builds.flink("Throughput"):
        sys.exit(1)
    jar = Path(shutil.make_archive(str(scratch / "jobs"), "zip", peer_builds.OUTPUT / "flink/classes"))
    return cluster.upload(jar.read_bytes())


def run_java(cluster: Cluster, jar: str, job: list[str]) -> None:
    """Its time is Flink's own for the job, while Osprey's also has the upload and the submission."""
    id = cluster.get(f"/jars/{jar}/run", {"entryClass": "Throughput", "programArgsList": job})["jobid"]
    while "job-execution-result" not in (answer := cluster.get(f"/jobs/{id}/execution-result")):
        time.sleep(0.5)
    result = answer["job-execution-result"]
    if "failure-cause" in result:
        sys.exit(result["failure-cause"]["stack-trace"])
    sums = {each["name"]: int(each["value"]) for each in cluster.get(f"/jobs/{id}/accumulators")["user-task-accumulators"]}
    print(f"rows={sums['rows']} checksum={sums['checksum'] % 2**64} seconds={result['net-runtime'] / 1000}")


def compare(programs: Programs, workloads: Sequence[str], records: int, rounds: int) -> None:
    with Cluster(programs.scratch / "cluster") as cluster:
        java = [sys.executable, "-B", __file__, str(cluster.folder), upload(cluster, programs.scratch)]
        flags = ["--engine", "flink", "-D", f"osprey.flink.url={cluster.url}"]
        print(f"{'workload':8} {'Java':>9} {'Osprey':>9} {'as fast':>8} {'Osprey, local':>14}")
        for workload in workloads:
            job = programs.job(workload, records)
            local = programs.osprey(job, 2)
            commands = {"local": local, "Java": [*java, *job], "Osprey": [*local, *flags]}
            costs = race({name: Entry(command, rounds) for name, command in commands.items()})
            here, theirs, ours = (cost.seconds for cost in costs.values())
            print(f"{workload:8} {theirs:7.2f} s {ours:7.2f} s {theirs / ours:7.1f}x {here:12.2f} s", flush=True)
    print(f"Medians of {rounds} on {records:,} records, at parallelism 2 on two TaskManagers. All answers agree.")


if __name__ == "__main__":
    run_java(Cluster(Path(sys.argv[1])), sys.argv[2], sys.argv[3:])
