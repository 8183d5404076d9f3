"""Builds a program against Osprey from another folder, in the two ways that the guide gives."""

import shutil
import subprocess
import unittest

from harness import BUILD, ROOT, Case


class Package(Case):
    def call(self, *command):
        result = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=800)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def build_and_run(self, option):
        build = self.folder / "build"
        source = f"-DAPP_SOURCE={ROOT / 'samples/entities.cpp'}"
        self.call("cmake", "-GNinja", "-S", ROOT / "tests/end_to_end/consumer", "-B", build, source, option)
        self.call("cmake", "--build", build)
        self.assertIn("d 3 2\n", self.call(build / "app"))
        return build

    def test_find_package_after_the_prefix_has_moved(self):
        self.call("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        moved = (self.folder / "first").rename(self.folder / "moved")
        self.build_and_run(f"-DCMAKE_PREFIX_PATH={moved}")

    def test_fetch_content(self):
        # A repository of the files as they are now, committed or not.
        repository = self.folder / "repository"
        shutil.copytree(ROOT, repository, ignore=shutil.ignore_patterns("build", ".git"))
        git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.com"]
        self.call(*git, "init", "--initial-branch=main")
        self.call(*git, "add", ".")
        self.call(*git, "commit", "--no-gpg-sign", "--message=Test")
        build = self.build_and_run(f"-DOSPREY_URL=file://{repository}")
        self.assertEqual(list(build.rglob("word_count")), [], "a subproject builds no samples")


if __name__ == "__main__":
    unittest.main()
