"""Builds a program against Osprey from another folder, in each way that the guide gives."""

import os
import shutil
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

from harness import BUILD, CXX, ROOT, Case


class Package(Case):
    def call(self, *command):
        result = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=1200)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def configure(self, *options, source="samples/entities.cpp", name="build"):
        build = self.folder / name
        consumer = ROOT / "tests/end_to_end/consumer"
        self.call("cmake", "-GNinja", "-S", consumer, "-B", build, f"-DAPP_SOURCE={ROOT / source}", *options)
        return build

    def without_components(self, *more):
        """Hides the libraries of the optional components."""
        known = self.folder / "pkgconfig"
        known.mkdir()
        for folder in self.call("pkg-config", "--variable=pc_path", "pkg-config").strip().split(":"):
            for file in Path(folder).glob("*.pc"):
                if not file.name.startswith(("rdkafka", "sqlite", "hiredis", "lua", *more)):
                    shutil.copy(file, known)
        return mock.patch.dict(os.environ, PKG_CONFIG_LIBDIR=str(known))

    def test_find_package_after_the_prefix_has_moved(self):
        self.call("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        prefix = f"-DCMAKE_PREFIX_PATH={(self.folder / 'first').rename(self.folder / 'moved')}"
        with self.without_components():
            build = self.configure(prefix)
            self.call("cmake", "--build", build)
            with self.assertRaisesRegex(AssertionError, "osprey::kafka needs librdkafka"):
                self.configure(prefix, "-DCOMPONENTS=kafka", name="lacking")
        self.assertIn("d 3 2\n", self.call(build / "app"))
        script = (self.folder / "moved/share/bash-completion/completions/osprey").read_text()
        self.assertEqual(self.call(self.folder / "moved/bin/osprey", "completion", "bash"), script)

        convert = "operators: {in: {plugin: readCsv, properties: {path: %s}}, out: {plugin: writeParquet, input: in, properties: {path: %s}}}"
        self.call(self.folder / "moved/bin/osprey", "run", self.write("job.yaml", convert % (ROOT / "samples/data/ticks.csv", self.folder / "ticks.parquet")))

        source = "tests/end_to_end/consumer/components.cpp"
        build = self.configure(prefix, "-DCOMPONENTS=plugins;parquet;zookeeper", source=source, name="components")
        self.call("cmake", "--build", build)
        plan = self.call(build / "app", "--config", ROOT / "samples/login_bursts.yaml", "--print-dag")
        self.assertRegex(plan, r"(?s)bursts:WindowAggregateProducer.*table out\[int, int\]")

    def test_the_core_needs_and_links_no_graphviz_and_no_http(self):
        self.call("cmake", "--install", BUILD, "--prefix", self.folder / "prefix")
        with self.without_components("libgvc", "libcurl"):
            build = self.configure(f"-DCMAKE_PREFIX_PATH={self.folder / 'prefix'}", "-DCOMPONENTS=core")
            self.call("cmake", "--build", build)
        self.assertIn("d 3 2\n", self.call(build / "app"))
        self.assertNotRegex(self.call("readelf", "--dynamic", build / "app"), "gvc|cgraph|curl|ssl|crypto")
        for flag, refusal in ("--ui=0", "has no dashboard"), ("--print-dag=svg", "cannot draw"), ("--engine=flink", "cannot run on Flink"):
            with self.assertRaisesRegex(AssertionError, f"{refusal}.* linked to osprey::core"):
                self.call(build / "app", flag)

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "this is no Debian")
    def test_pkg_config_with_the_files_of_the_deb(self):
        self.call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.folder)
        [deb] = self.folder.glob("osprey_*.deb")
        self.assertIn("libzmq3-dev", self.call("dpkg-deb", "--field", deb, "Depends"))
        self.call("dpkg-deb", "--extract", deb, self.folder / "root")
        [found] = self.folder.glob("root/**/osprey.pc")
        with mock.patch.dict(os.environ, PKG_CONFIG_PATH=str(found.parent)):
            flags = self.call("pkg-config", "--cflags", "--libs", "osprey-avro", "osprey-parquet", "osprey-tables").split()
        self.call(CXX, "-std=c++20", ROOT / "samples/entities.cpp", "-o", self.folder / "app", *flags)
        self.assertIn("d 3 2\n", self.call(self.folder / "app", "--ui=0"))
        self.assertIn("<svg", self.call(self.folder / "app", "--print-dag=svg"))

    def test_each_public_header_compiles_alone(self):
        self.call("cmake", "--install", BUILD, "--prefix", self.folder)
        headers = [header for header in self.folder.glob("include/**/*.hpp") if "detail" not in header.parts]
        self.assertIn("osprey.hpp", [header.name for header in headers])
        command = CXX, "-std=c++20", "-fsyntax-only", f"-I{self.folder / 'include'}", "-xc++", os.devnull, "-include"
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(lambda header: self.call(*command, header), headers))

    def test_a_plugin_that_is_built_outside_the_tree(self):
        self.call("cmake", "--install", BUILD, "--prefix", self.folder / "prefix")
        source = shutil.copytree(ROOT / "samples/plugin", self.folder / "plugin")
        with self.without_components():
            self.call("cmake", "-GNinja", "-S", source, "-B", source / "build", f"-DCMAKE_PREFIX_PATH={self.folder / 'prefix'}")
            self.call("cmake", "--build", source / "build")
        osprey, library = self.folder / "prefix/bin/osprey", source / "build/libspikes.so"
        self.assertRegex(self.call(osprey, "plugins", "--library", library), r"percent +a number from 0 to 1000 +5 ")

        command = [osprey, "run", ROOT / "samples/plugin/spikes.yaml", "-D", f"osprey.plugins={library}"]
        for flags in [], ["--workers", 2, "--parallelism", 2, "--checkpoint-dir", self.folder / "state"]:
            prices = sorted(row.split(",")[2] for row in self.call(*command, *flags).splitlines()[1:])
            self.assertEqual(prices, ["100.65", "41.35", "41.80"])
        with self.assertRaisesRegex(AssertionError, "-D: jumps.percent: expected a number from 0 to 1000"):
            self.call(*command, "-D", "operators.jumps.properties.percent=-1")

        library.write_bytes(library.read_bytes().replace(b"0.2.0\0", b"0.0.9\0"))
        with self.assertRaisesRegex(AssertionError, r"built against Osprey 0\.0\.9, and this is 0\.2\.0"):
            self.call(*command)

    def test_fetch_content(self):
        # A repository of the files as they are now, committed or not.
        repository = self.folder / "repository"
        shutil.copytree(ROOT, repository, ignore=shutil.ignore_patterns("build", ".git"))
        git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.com"]
        self.call(*git, "init", "--initial-branch=main")
        self.call(*git, "add", ".")
        self.call(*git, "commit", "--no-gpg-sign", "--message=Test")
        url = f"-DOSPREY_URL=file://{repository}"
        if "CI" in os.environ:  # it has time only for the core, in a unity build
            build = self.configure(url, "-DCOMPONENTS=core", "-DCMAKE_UNITY_BUILD=ON", "-DCMAKE_UNITY_BUILD_BATCH_SIZE=0")
            self.call("cmake", "--build", build, "--parallel", os.cpu_count(), "--target", "app")
            self.assertIn("d 3 2\n", self.call(build / "app"))
        else:
            build = self.configure(url, "-DCOMPONENTS=plugins;kafka;tables", "-DOSPREY_BUILD_COMMAND=ON", source="tests/end_to_end/consumer/components.cpp")
            self.call("cmake", "--build", build, "--parallel", os.cpu_count())
            self.assertIn("bursts:WindowAggregateProducer", self.call(build / "app", "--config", ROOT / "samples/login_bursts.yaml", "--print-dag"))
        self.assertNotIn("word_count", self.call("ninja", "-C", build, "-t", "commands"), "a subproject builds no samples")


if __name__ == "__main__":
    unittest.main()
