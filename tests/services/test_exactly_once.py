"""Kills and rescales the counting job, and restarts both servers under it."""

import os
import time

from case import TO_END
from counting import CountingCase, counts_of

KILLS = int(os.environ.get("OSPREY_KILLS", 30))


class ExactlyOnce(CountingCase):
    def test_kills(self):
        chance = self.chance
        for kill in range(KILLS):
            self.feed()
            tasks = chance.randint(1, 5)
            shape = ["--parallelism", tasks, "--workers", chance.choice([0, 0, 2])]
            job = self.start(*self.command, *shape, "-D", f"pause={300 * tasks}us")
            if kill % 6 != 5:  # the others die as they recover
                self.await_checkpoints(job, chance.randint(2, 4))
            if kill == KILLS // 12 * 6:
                for server in (self.kafka, self.redis):
                    server.kill()
                time.sleep(1)
                for server in (self.kafka, self.redis):
                    server.start()
                self.feed()
                self.await_checkpoints(job, 5)
            time.sleep(chance.uniform(0, 0.3 if kill % 6 == 5 else 0.05))
            self.assertIsNone(job.poll(), job.poll() and job.stderr.read())
            job.kill()
            job.wait()

        counts = counts_of(self.events)
        so_far = len(self.consume(topic=f"{self.topic}.counts"))
        self.assertTrue(0 < so_far < len(counts), so_far)
        self.lines(*self.command, *TO_END, "--parallelism", 3)
        self.assert_exact()
