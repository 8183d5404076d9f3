"""Runs real servers on loopback, each with a folder of its own."""

import shutil
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path
from typing import Self

HERE = Path(__file__).resolve().parent
JARS = HERE.parents[1] / "build/kafka"
TIMEOUT = 120
PASSWORD = "s3cret-w0rd"


def free_ports(count: int) -> list[int]:
    holders = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [holder.getsockname()[1] for holder in holders]
    for holder in holders:
        holder.close()
    return ports


def call(*command: object, given: bytes = b"") -> bytes:
    result = subprocess.run(list(map(str, command)), input=given, capture_output=True, timeout=TIMEOUT)
    if result.returncode != 0:
        raise OSError(f"{command[0]} failed: {(result.stdout + result.stderr).decode(errors='replace')}")
    return result.stdout


def fetch_jars(name: str, pom: Path, jars: Path, *options: str) -> None:
    fetched = jars / "pom.xml"
    if fetched.exists() and fetched.read_text() == pom.read_text():
        return
    print(f"fetching {name} from Maven Central", file=sys.stderr, flush=True)
    shutil.rmtree(jars, ignore_errors=True)
    goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
    subprocess.run(["mvn", "-B", "-q", "-f", pom, goal, f"-DoutputDirectory={jars}", *options], check=True, stdout=sys.stderr)
    shutil.copy(pom, fetched)


class Server:
    """A context manager. It can be killed, and started again with its data."""

    def __init__(self) -> None:
        self.scratch = tempfile.TemporaryDirectory()
        self.folder = Path(self.scratch.name)
        self.process: subprocess.Popen[bytes] | None = None

    def command(self) -> list[str]:
        raise NotImplementedError

    def answers(self) -> bool:
        raise NotImplementedError

    def start(self) -> None:
        if self.process:
            return
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen(self.command(), stdout=log, stderr=log, cwd=self.folder)
        deadline = time.monotonic() + TIMEOUT
        while not self.answers():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise OSError(f"the server did not start: {(self.folder / 'log').read_text()[-4000:]}")
            time.sleep(0.05)

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()
        self.process = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        self.scratch.cleanup()


class Redis(Server):
    def __init__(self, *options: str) -> None:
        super().__init__()
        [self.port] = free_ports(1)
        self.url = f"redis://127.0.0.1:{self.port}"
        self.options = options

    def command(self) -> list[str]:
        durable = ["--save", "", "--appendonly", "yes", "--appendfsync", "always"]
        return ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), *durable, *self.options]

    def answers(self) -> bool:
        answer = subprocess.run(["redis-cli", "-p", str(self.port), "ping"], capture_output=True, timeout=TIMEOUT)
        return answer.stdout.startswith((b"PONG", b"NOAUTH"))

    def cli(self, *words: object) -> str:
        return call("redis-cli", "-p", self.port, *words).decode()


class Kafka(Server):
    """One KRaft node. A topic that is written to is made, with four partitions."""

    def __init__(self, optimised: bool = False) -> None:
        fetch_jars("Kafka", HERE / "pom.xml", JARS)
        super().__init__()
        self.port, secure_port, controller = free_ports(3)
        self.brokers = f"127.0.0.1:{self.port}"
        # This listener wants TLS, and the user osprey with PASSWORD, by PLAIN or SCRAM-SHA-256.
        self.secure_brokers = f"127.0.0.1:{secure_port}"
        self.certificate = self.folder / "certificate.pem"
        self.compiler = [] if optimised else ["-XX:TieredStopAtLevel=1"]  # starts sooner

        keys = ["-keystore", self.folder / "keys.p12", "-storepass", PASSWORD, "-alias", "broker"]
        call("keytool", "-genkeypair", *keys, "-keyalg", "EC", "-dname", "CN=127.0.0.1", "-ext", "SAN=ip:127.0.0.1")
        call("keytool", "-exportcert", *keys, "-rfc", "-file", self.certificate)
        login = f'org.apache.kafka.common.security.plain.PlainLoginModule required user_osprey="{PASSWORD}";'
        settings = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@127.0.0.1:{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"PLAINTEXT://{self.brokers},SASL_SSL://{self.secure_brokers},"
            f"CONTROLLER://127.0.0.1:{controller}",
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT",
            "log.dirs": self.folder / "data",
            "log.retention.ms": -1,  # the tests write old times
            "log.cleaner.enable": "false",
            "num.partitions": 4,
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "transaction.state.log.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            # A killed broker can register again only when its session has ended.
            "broker.heartbeat.interval.ms": 500,
            "broker.session.timeout.ms": 5000,
            "ssl.keystore.location": self.folder / "keys.p12",
            "ssl.keystore.password": PASSWORD,
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256",
            "listener.name.sasl_ssl.plain.sasl.jaas.config": login,
            "listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config": "org.apache.kafka.common.security.scram.ScramLoginModule required;",
        }
        self.settings = self.folder / "server.properties"
        self.settings.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        scram = ["--add-scram", f"SCRAM-SHA-256=[name=osprey,password={PASSWORD}]"]
        call(*self.java("kafka.tools.StorageTool"), "format", "-t", uuid.uuid4().hex[:22], "-c", self.settings, *scram)

    def java(self, main_class: str) -> list[str]:
        quiet = "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"
        return ["java", "-Xmx1g", "-XX:+UseSerialGC", *self.compiler, quiet, "-cp", f"{JARS}/*", main_class]

    def command(self) -> list[str]:
        return [*self.java("kafka.Kafka"), str(self.settings)]

    def answers(self) -> bool:
        listing = subprocess.run(["kcat", "-b", self.brokers, "-L", "-m", "1"], capture_output=True, timeout=TIMEOUT)
        return b" 1 brokers" in listing.stdout

    def tool(self, name: str, *arguments: object, given: bytes = b"") -> str:
        """One of Kafka's own."""
        main_class = name if name.startswith("kafka.") else f"org.apache.kafka.tools.{name}"
        return call(*self.java(main_class), "--bootstrap-server", self.brokers, *arguments, given=given).decode()

    def kcat(self, *arguments: object, given: bytes = b"") -> bytes:
        return call("kcat", "-q", "-b", self.brokers, *arguments, given=given)


class ZooKeeper(Server):
    """Debian's, on its own. It lets a session be as short as 400 ms."""

    def __init__(self, host: str = "127.0.0.1") -> None:
        super().__init__()
        self.host = host
        [self.port] = free_ports(1)
        settings = {
            "clientPortAddress": host,
            "clientPort": self.port,
            "dataDir": self.folder / "data",
            "tickTime": 200,
            "maxSessionTimeout": 60_000,
            "admin.enableServer": "false",
            "4lw.commands.whitelist": "*",
        }
        (self.folder / "zoo.cfg").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))

    def command(self) -> list[str]:
        main_class = "org.apache.zookeeper.server.ZooKeeperServerMain"
        return ["java", "-XX:TieredStopAtLevel=1", "-cp", "/usr/share/java/zookeeper.jar", main_class, "zoo.cfg"]

    def answers(self) -> bool:
        try:
            return "Mode: standalone" in self.ask("srvr")
        except OSError:
            return False

    def ask(self, word: str) -> str:
        with socket.create_connection((self.host, self.port), timeout=2) as connection:
            connection.sendall(word.encode())
            return connection.makefile().read()
