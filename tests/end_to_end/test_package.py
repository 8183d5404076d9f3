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

    def configure(self, option):
        build = self.folder / "build"
        source = f"-DAPP_SOURCE={ROOT / 'samples/entities.cpp'}"
        self.call("cmake", "-GNinja", "-S", ROOT / "tests/end_to_end/consumer", "-B", build, source, option)
        return build

    def test_find_package_after_the_prefix_has_moved(self):
        self.call("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        moved = (self.folder / "first").rename(self.folder / "moved")
        build = self.configure(f"-DCMAKE_PREFIX_PATH={moved}")
        self.call("cmake", "--build", build)
        self.assertIn("d 3 2\n", self.call(build / "app"))

    def test_fetch_content(self):
        # A repository of the files as they are now, committed or not.
        repository = self.folder / "repository"
        shutil.copytree(ROOT, repository, ignore=shutil.ignore_patterns("build", ".git"))
        git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.com"]
        self.call(*git, "init", "--initial-branch=main")
        self.call(*git, "add", ".")
        self.call(*git, "commit", "--no-gpg-sign", "--message=Test")
        build = self.configure(f"-DOSPREY_URL=file://{repository}")
        # Building all the layers once more takes minutes, so this builds the program's own
        # source and the smallest layer, and reads the rest from the plan.
        self.call("ninja", "-C", build, f"{ROOT / 'samples/entities.cpp'}^", "osprey_config")
        plan = self.call("ninja", "-C", build, "-t", "commands")
        self.assertRegex(plan, r"-o app .*libosprey_connectors.a .*libosprey_config.a")
        self.assertNotIn("word_count", plan, "a subproject builds no samples")


if __name__ == "__main__":
    unittest.main()
