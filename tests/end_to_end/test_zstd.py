"""Files that the `zstd` command writes and reads."""

import subprocess
import unittest

from harness import TIMEOUT
from pipelines import PipelineCase, step


def zstd(*options, given=b""):
    return subprocess.run(["zstd", "-q", *options], input=given, capture_output=True, check=True, timeout=TIMEOUT).stdout


class Zstd(PipelineCase):
    def copy(self, source, target, *flags, status=0, **properties):
        return self.osprey("run", self.pipeline(read=step("readLines", path=source), out=step("writeLines", "read", path=target, field="line", **properties)), *flags, status=status)

    def test_several_frames_are_read_and_written(self):
        text = b"".join(b"line %d\n" % n for n in range(500_000))
        skippable = b"\x50\x2a\x4d\x18\x01\0\0\0x"
        (self.folder / "in.zst").write_bytes(skippable + zstd(given=text[:1001]) + zstd("-7", given=text[1001:]))
        self.copy("in.zst", "out.zst", "--checkpoint-dir", "state", "-D", "osprey.checkpoint.interval=10ms")
        self.assertTrue(zstd("-dc", self.folder / "out.zst") == text)

    def test_a_file_that_was_cut_off_can_be_appended_to(self):
        self.write("more", "c\n")
        first, second = zstd(given=b"a\n"), zstd(given=b"b\n")
        for size in range(len(second) + 1):
            (self.folder / "out.zst").write_bytes(first + second[:size])
            self.copy("more", "out.zst", append=True)
            self.assertIn(zstd("-dc", self.folder / "out.zst"), [b"a\nb\nc\n"] + [b"a\nc\n"] * (size < len(second) - 4))

    def test_damage_is_an_error(self):
        whole = zstd(given=b"a line\n" * 100)
        for name, content, cause in [
            ("a.zst", whole[:-2], "cut short"), ("a.zst", whole[:-1] + b"?", "damaged"), ("a.zst", whole + b"rest", "damaged"),
            ("a.zst", zstd("--long=30", given=b"a\n"), "a window of more than 128 MB"), ("a.log", whole, "end its name in .zst"),
            ("a.zst", zstd(given=bytes(300 << 20).replace(b"\0", b"x")), "longer than"),
        ]:
            (self.folder / name).write_bytes(content)
            self.assertIn(cause, self.copy(name, "out", status=1))

    def test_a_log_that_was_rotated_while_the_job_was_down(self):
        log = self.write("app.log", "one\n")
        file = self.pipeline(read=step("readLines", path=str(log), follow=True), out=step("writeLines", "read", field="line"))
        job = self.launch(file, "--checkpoint-dir", "state")
        self.assertEqual(self.next_line(job), "one")
        job.terminate()
        self.end(job)
        (self.folder / "app.log.1.zst").write_bytes(zstd(given=b"one\ntwo\n"))
        log.unlink()
        log.write_text("three\n")
        job = self.launch(file, "--checkpoint-dir", "state")
        self.assertEqual([self.next_line(job), self.next_line(job)], ["two", "three"])


if __name__ == "__main__":
    unittest.main()
