"""Runs the job from Kafka to Kafka, SQLite and Redis on Flink, through kills and rescaling."""

import os
import signal

from case import TO_END
from counting import CountingCase
from flink_case import OnFlink


class ExactlyOnce(OnFlink, CountingCase):
    def test_kills_and_savepoints(self):
        command = [*self.command[1:], *self.checkpointed]
        for tasks in (2, 3, 1):
            self.feed()
            job = self.submit(*command, "--parallelism", tasks, "-D", "pause=2ms", name="kafka_jobs")
            for _ in range(2):
                self.await_checkpoints(job.id, 3)
                self.feed()
                os.kill(self.chance.choice(self.children()), signal.SIGKILL)
                self.await_words(job, "the job has gone back to its checkpoint")
            self.await_checkpoints(job.id, 3)
            self.assertIn("suspended", self.stop(job)[1])
        self.lines("kafka_jobs", *command, *TO_END, "--parallelism", 2, *self.flink)
        self.assert_exact()
