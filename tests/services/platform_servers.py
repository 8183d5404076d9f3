"""Runs PostgreSQL, a schema registry, and Kafka Connect with Debezium, on loopback."""

import json
import os
import shutil
import signal
import subprocess
import tarfile
import urllib.request
from pathlib import Path
from typing import Any

from servers import HERE, JARS, PASSWORD, TIMEOUT, Server, call, fetch_jars, free_ports

JAVA = ["java", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]


def request(url: str, body: object = None, method: str | None = None) -> Any:
    data = None if body is None else json.dumps(body).encode()
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(urllib.request.Request(url, data, {"Content-Type": "application/json"}, method=method), timeout=TIMEOUT) as answer:
        return json.load(answer)


class Postgres(Server):
    def __init__(self) -> None:
        super().__init__()
        [self.port] = free_ports(1)
        self.url = f"postgresql://osprey:{PASSWORD}@127.0.0.1:{self.port}/postgres"
        self.programs = Path(max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=shutil.which("initdb") or "initdb")).resolve().parent
        # The server refuses to run as root.
        self.as_user = ["setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups"] if os.geteuid() == 0 else []
        if self.as_user:
            shutil.chown(self.folder, "postgres")
        (self.folder / "password").write_text(PASSWORD)
        call(*self.as_user, self.programs / "initdb", "-D", self.folder / "data", "-U", "osprey", "-A", "scram-sha-256", "--pwfile", self.folder / "password", "-E", "UTF8", "--locale=C", "--no-sync")

    def command(self) -> list[str]:
        settings = ["listen_addresses=127.0.0.1", f"port={self.port}", "unix_socket_directories=", "wal_level=logical"]
        return [*self.as_user, str(self.programs / "postgres"), "-D", str(self.folder / "data"), *(f"--{each}" for each in settings)]

    def answers(self) -> bool:
        return subprocess.run([self.programs / "pg_isready", "-q", "-d", self.url], timeout=TIMEOUT).returncode == 0

    def kill(self) -> None:
        """As in a crash, but its other processes end too."""
        if self.process:
            self.process.send_signal(signal.SIGQUIT)
            self.process.wait(TIMEOUT)
        self.process = None

    def run(self, script: str) -> str:
        return call(self.programs / "psql", "-XqAt", "-v", "ON_ERROR_STOP=1", self.url, given=script.encode()).decode()

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        """Each column must have a name of its own."""
        return [tuple(json.loads(line).values()) for line in self.run(f"SELECT to_json(r) FROM ({query}) r").split("\n") if line]


class Registry(Server):
    """Apicurio's, which has Confluent's interface. It keeps its schemas in memory."""

    def __init__(self) -> None:
        self.home = JARS.parent / "registry"
        fetch_jars("Apicurio Registry", HERE / "registry.xml", self.home)
        for archive in self.home.glob("*.tar.gz"):
            with tarfile.open(archive) as files:
                files.extractall(self.home)
            archive.unlink()
        super().__init__()
        [self.port] = free_ports(1)
        self.url = f"http://127.0.0.1:{self.port}/apis/ccompat/v7"

    def command(self) -> list[str]:
        return [*JAVA, "-Dquarkus.http.host=127.0.0.1", f"-Dquarkus.http.port={self.port}", "-jar", str(next(self.home.glob("*-runner.jar")))]

    def answers(self) -> bool:
        try:
            return request(self.url + "/subjects") is not None
        except OSError:
            return False


class Debezium(Server):
    """Its connector for PostgreSQL, in a Kafka Connect worker that has the default JSON converter."""

    def __init__(self, brokers: str, database: Postgres, tables: str) -> None:
        self.home = JARS.parent / "debezium"
        fetch_jars("Debezium", HERE / "debezium.xml", self.home)
        super().__init__()
        [self.port] = free_ports(1)
        converter = "org.apache.kafka.connect.json.JsonConverter"
        files = {
            "worker": {"bootstrap.servers": brokers, "listeners": f"http://127.0.0.1:{self.port}", "key.converter": converter, "value.converter": converter,
                       "offset.storage.file.filename": "offsets", "offset.flush.interval.ms": 1000, "plugin.discovery": "service_load"},
            "connector": {"name": "shop", "connector.class": "io.debezium.connector.postgresql.PostgresConnector", "plugin.name": "pgoutput", "topic.prefix": "shop",
                          "database.hostname": "127.0.0.1", "database.port": database.port, "database.user": "osprey", "database.password": PASSWORD,
                          "database.dbname": "postgres", "table.include.list": tables, "poll.interval.ms": 50},
        }
        for name, settings in files.items():
            (self.folder / f"{name}.properties").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))

    def command(self) -> list[str]:
        main_class = "org.apache.kafka.connect.cli.ConnectStandalone"
        return [*JAVA, "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", f"{self.home}/*", main_class, "worker.properties", "connector.properties"]

    def answers(self) -> bool:
        try:
            return [task["state"] for task in request(f"http://127.0.0.1:{self.port}/connectors/shop/status")["tasks"]] == ["RUNNING"]
        except OSError:
            return False
