"""A live run of the real command, and requests to its server."""

import http.client
import json
import re
import signal
import subprocess
import sys
import time
import tomllib
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import hubbub


class Live:
    def __init__(self, process, folder):
        self.process, self.folder = process, folder
        self.address = re.fullmatch(r"Watch it at (\S+)\n", process.stderr.readline())[1]
        self.place = urlsplit(self.address)

    def request(self, method, path, body=None, query=None, **headers):
        with closing(http.client.HTTPConnection(self.place.netloc, timeout=30)) as connection:
            connection.request(
                method, f"{path}?{self.place.query if query is None else query}", body, headers
            )
            answer = connection.getresponse()
            return answer.status, answer.read()

    def steer(self, **command):
        return json.loads(self.request("POST", "/steer", json.dumps(command))[1])

    def steer_at_random(self, rng, robots):
        one, other = rng.sample(range(max(2, robots)), 2)
        events = [
            {"radio": {"loss": rng.random()}},
            {"radio": {"range_m": rng.uniform(0.5, 5)}},
            {"jam": {"x_m": rng.uniform(0, 2), "y_m": rng.uniform(0, 2), "radius_m": rng.random()}},
            {"cut": [one, other]},
            {"crash": one},
            {"restart": one},
        ]
        if rng.random() < 0.2:
            timeline = self.news().get("events", [])  # none once the run has ended
            barriers = [each["index"] for each in timeline if "jam" in each or "cut" in each]
            return self.steer(lift=rng.choice(barriers or [0]))
        return self.steer(event=rng.choice(events))

    def news(self, **held):
        return json.loads(self.request("POST", "/news", json.dumps(held))[1])

    def go_to(self, time_s, pace=200):
        """And pause, there or a little later."""
        self.steer(pace=pace, pause=False)
        while self.steer()["status"]["clockS"] < time_s:
            time.sleep(0.005)
        return self.steer(pause=True)["status"]

    @property
    def timeline(self):
        return tomllib.loads((self.folder / "settings.toml").read_text())["timeline"]

    def finish(self):
        self.steer(pace=1e9, pause=False)
        return self.summary()

    def summary(self):
        printed, self.complaints = self.process.communicate(timeout=60)
        return json.loads(printed)

    def repeated(self):
        return hubbub.run(self.folder / "settings.toml", transport="inline")


@contextmanager
def live_run(folder, *words, pace=1e-6, transport="inline"):
    """At the default pace, it stands still after its first turns."""
    options = [
        "--live",
        "--pace",
        str(pace),
        "--seed",
        "1",
        "--transport",
        transport,
        "--out",
        folder,
        "--json",
    ]
    command = [sys.executable, "-m", "hubbub", "run", *words, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield Live(process, folder)
        finally:
            process.send_signal(signal.SIGTERM)
