"""The dashboard in headless Chromium, and /metrics under Prometheus's promtool."""

import os
import re
import shutil
import subprocess
import tempfile

from harness import BUILD, ROOT, TIMEOUT
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from watching import WatchCase, defined

SCRIPT = "<script>document.title='ran'</script><img src=x onerror=document.title='ran'>"


def promtool():
    """Unpacks Debian's package, since installing it would start a server that is open to the network."""
    unpacked = BUILD.parent / "prometheus"
    if not shutil.which("promtool") and not unpacked.exists():
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(["apt-get", "download", "-qq", "prometheus"], cwd=folder, check=True, timeout=600)
            subprocess.run(["dpkg-deb", "-x", *os.listdir(folder), unpacked], cwd=folder, check=True, timeout=600)
    return shutil.which("promtool") or unpacked / "usr/bin/promtool"


def open_browser():
    options = webdriver.ChromeOptions()
    for flag in "headless=new", "no-sandbox", "disable-dev-shm-usage", "window-size=1440,1000", "no-proxy-server":
        options.add_argument(flag)
    options.add_argument("host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


class Page(WatchCase):
    @classmethod
    def setUpClass(cls):
        cls.browser = open_browser()
        cls.addClassCleanup(cls.browser.quit)

    def open(self, *args):
        job = self.serve(*args)
        self.browser.get_log("browser")
        self.browser.get(self.url)
        self.addCleanup(self.browser.get, "about:blank")
        return job

    def texts(self, selector):
        return self.browser.execute_script("return [...document.querySelectorAll(arguments[0])].map(each => each.textContent)", selector)

    def await_texts(self, selector, condition=bool):
        return self.until(lambda: condition(texts := self.texts(selector)) and texts, pause=0.1)

    def click(self, selector):
        self.browser.find_element("css selector", selector).click()

    def test_the_slow_operator_is_marked_rates_move_and_markup_is_text(self):
        self.open("--parallelism", 2, "--workers", 2, *self.checkpointed, *defined(delays__price="5ms", note=SCRIPT, checkName="<i>check</i>", api__token="hunter2"))
        for view, boxes in ("logical", 12), ("expanded", 9), ("physical", 10):
            self.click(f"[data-view={view}]")
            self.await_texts("#plan .node", lambda nodes: len(nodes) == boxes)
            self.assertEqual(self.await_texts("#plan .bottleneck .name"), ["price"])
            self.assertIn("<i>check</i>", self.texts("#plan .name"))
        self.assertEqual(self.texts("#health"), ["back-pressured"])
        self.assertEqual(self.texts("#operators .bottleneck .name"), ["price"])

        rates = self.await_texts("#plan .rate", lambda rates: rates[0] not in ("", "0/s"))
        self.await_texts("#plan .rate", lambda later: later != rates)
        self.await_texts("#throughput path, #lag path", lambda lines: len(lines) == 3)
        self.await_texts("#checkpoints tbody tr")
        self.assertIn("api.token", self.texts("#config td"))
        self.assertNotIn("hunter2", self.browser.page_source)

        self.click("#plan .bottleneck")
        self.assertEqual(self.await_texts("#tasks td:first-child"), ["0 on worker 1", "1 on worker 2"])
        self.assertIn(SCRIPT, self.await_texts("#samples td.code")[0])
        self.assertEqual(self.texts("main :is(script, img), #plan i, td i"), [])
        self.assertEqual(self.browser.title, "watched: back-pressured")
        self.assertEqual(self.browser.get_log("browser"), [])

    def test_the_mark_moves_with_the_cause_and_a_failure_is_shown(self):
        job = self.open(*defined(job="wide", delays__step3="5ms"))
        self.await_texts("#plan .bottleneck .name", lambda names: names == ["step3"])
        self.osprey("set", "delays.step3", "0ms")
        self.osprey("set", "delays.step88", "5ms")
        self.await_texts("#plan .bottleneck .name", lambda names: names == ["step88"])
        frame, marked = (self.browser.find_element("css selector", each).rect for each in ("#plan", "#plan .bottleneck"))
        self.assertTrue(frame["x"] < marked["x"] < frame["x"] + frame["width"] and frame["y"] < marked["y"] < frame["y"] + frame["height"])
        self.osprey("set", "note", "fail")
        self.end(job, 1)
        self.await_texts("#health", lambda health: health == ["failed"])
        self.assertIn("an order says <b>fail</b>", self.texts("#error-message")[0])


class Metrics(WatchCase):
    def test_promtool_accepts_them_and_they_count_all_workers(self):
        self.serve("--parallelism", 2, "--workers", 2, *self.checkpointed, *defined(checkName='odd "name\\'))
        self.await_status(lambda status: status["recordsRead"] > 500)
        self.osprey("set", "rate", 0)

        def settled():
            self.text = self.fetch("/metrics")[1]
            self.samples = {name: float(value) for name, value in re.findall(r"(?m)^([^#].*) (\S+)$", self.text)}
            return total('osprey_records_in_total{operator="ledger"') == total('osprey_records_out_total{operator="orders"') == self.status()["recordsRead"]

        def total(start):
            return sum(value for name, value in self.samples.items() if name.startswith(start))

        self.until(settled, pause=0.3)
        checked = subprocess.run([promtool(), "check", "metrics"], input=self.text, text=True, capture_output=True, timeout=TIMEOUT)
        self.assertEqual((checked.returncode, checked.stdout + checked.stderr), (0, ""))
        page = (ROOT / "docs/monitoring.md").read_text()
        self.assertEqual(set(re.findall(r"(?m)^osprey_\w+", self.text)) - set(re.findall(r"osprey_\w+", page)), set())
        orders = int(total('osprey_records_out_total{operator="orders"'))
        labels = r'operator="odd \"name\\",task="0"'
        self.assertEqual(self.samples[f"orders_seen_total{{{labels}}}"], orders)
        self.assertEqual(self.samples[f"latest_order{{{labels}}}"], orders - 1)
        for bound, most in ("2", 2), ("5", 5), ("+Inf", 9):
            self.assertEqual(self.samples[f'last_digit_bucket{{{labels},le="{bound}"}}'], sum(number % 10 <= most for number in range(orders)))
        for name in "idle_seconds_total", "state_bytes", "watermark_timestamp_seconds", "checkpoint_size_bytes", "checkpoint_duration_seconds":
            self.assertGreater(total(f"osprey_{name}"), 0, name)
