"""What the tests of pipelines in YAML share. JSON is YAML too, so they write that."""

import json
import os
import shutil
import subprocess

from harness import TIMEOUT, Case, program, run


def step(plugin, source=None, **properties):
    return {"plugin": plugin, "properties": properties, **({"input": source} if source else {})}


class PipelineCase(Case):
    def setUp(self):
        super().setUp()
        self.environment = {**os.environ, "OSPREY_RUN_DIR": str(self.folder / "run")}
        self.options = dict(env=self.environment, cwd=self.folder)

    def pipeline(self, name="job", **operators):
        return self.write(f"{name}.yaml", json.dumps({"operators": operators}, indent=1))

    def source(self, name, records):
        return step("readJsonLines", path=str(self.write(name, "".join(json.dumps(each) + "\n" for each in records))))

    def osprey(self, *args, status=0, **options):
        result = run("osprey", *args, **self.options, **options)
        self.assertEqual(result.returncode, status, result.stderr)
        self.errors = result.stderr
        return result.stdout if status == 0 else result.stderr

    def results(self, *flags, **operators):
        """Of the last operator."""
        file = self.pipeline(**operators, out=step("writeJsonLines", list(operators)[-1]))
        return [json.loads(line) for line in self.osprey("run", file, *flags).splitlines()]

    def launch(self, file, *flags, **options):
        return self.start("osprey", "run", file, *flags, **self.options, **options)

    def launch_without_inotify(self, limit, file):
        """The job is allowed no inotify "watches", or no "instances"."""
        if subprocess.run(["unshare", "-Ur", "true"], capture_output=True).returncode != 0:
            self.skipTest("there are no user namespaces, in which to lower the limits")
        script = f'echo 0 > /proc/sys/user/max_inotify_{limit} && exec "$@"'
        return self.start(shutil.which("unshare"), "-Ur", "sh", "-c", script, "sh", program("osprey"), "run", file, **self.options)

    def feed(self, job, *records):
        job.stdin.write("".join(json.dumps(each) + "\n" for each in records).encode())
        job.stdin.flush()

    def end(self, job):
        """Closes its input."""
        output, errors = job.communicate(timeout=TIMEOUT)
        self.assertEqual(job.returncode, 0, errors)
        return (output or b"").decode(), errors.decode()
