"""The real `triage slack` process against stand-ins on loopback: 100 commands at once, then a soak.

python -m benchmarks.slack [REQUESTS]

The known crash belongs to a standard-library entry whose result is cached, so this measures the bot and not repros.
"""

import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from tests.github.standin import REPOSITORY
from tests.github.standin import StandIn as GitHub
from tests.slack.blockkit import text_of
from tests.slack.bot import Bot
from tests.slack.payloads import click, command, shortcut, submission
from tests.slack.standin import StandIn
from tests.support import LOG

BURST = 100
CLIENTS = 8
STAGES = 10
VERIFIED = "With the fix"


def burst(bot: Bot, mode: str) -> None:
    """Times run from just before the request is sent, and include the load generator's own delays."""
    commands = [command(bot.slack, LOG) for _ in range(BURST)]
    together = threading.Barrier(BURST)

    def timed(payload):
        together.wait()
        started = time.perf_counter()
        return bot.send(payload)["text"], time.perf_counter() - started

    with ThreadPoolExecutor(BURST) as pool:
        texts, seconds = zip(*pool.map(timed, commands), strict=True)
    bot.drain()
    answers = [len(bot.slack.answers_to(payload)) for payload in commands]
    outcomes = Counter((text.split()[0], count) for text, count in zip(texts, answers, strict=True))
    answered, full = outcomes["Checking.", 1], sum(text.startswith("The queue is full") for text in texts)
    print(
        f"{mode}: {BURST} commands at once acknowledged in {statistics.median(seconds):.2f} s (median), "
        f"{max(seconds):.2f} s (slowest); {answered} answered once, {full} told that the queue is full"
    )
    if answered + full != BURST or sum(answers) != answered:
        sys.exit(f"lost or repeated: {outcomes}")


class Mix:
    """Each kind of request makes its payload, and names what the reply must say. No two texts are the same."""

    def __init__(self, bot: Bot, github: GitHub) -> None:
        self.bot, self.slack, self.github = bot, bot.slack, github
        self.opened = bot.open_form()
        self.issue_url = github.add_issue(LOG)["html_url"]
        self.kinds = [self.known, self.unknown, self.chatter, self.form, self.known, self.thread, self.issue]
        self.kinds += [self.shared, self.unknown, self.unreadable]

    def run(self, number: int):
        payload, expected = self.kinds[number % len(self.kinds)](number)
        self.bot.ask(payload)
        return payload, expected

    def known(self, number):
        return command(self.slack, _log(number)), VERIFIED

    def unknown(self, number):
        log = LOG.rpartition("json.decoder")[0] + f"Odd{number}Error: <!channel> shard {number} is odd"
        return command(self.slack, log), "No known bug"

    def chatter(self, number):
        return command(self.slack, f"is node {number} down?"), "No crash found"

    def form(self, number):
        log = "".join(f"step {step}: loss 0.{number}\n" for step in range(1000)) + _log(number)
        return submission(self.slack, self.opened, files=[self.slack.upload(log.encode())]), VERIFIED

    def thread(self, number):
        return shortcut(self.slack, f"```{_log(number)}```", thread_ts="1.5"), VERIFIED

    def issue(self, _):
        return command(self.slack, self.issue_url), VERIFIED

    def shared(self, number):
        asked, _ = self.known(number)
        return click(self.slack, self.bot.ask(asked), "Share in channel", asked["user_id"]), "Shared by"

    def unreadable(self, number):
        return shortcut(self.slack, "", files=[{"id": f"FGONE{number}"}]), "was not read"


def _log(number: int) -> str:
    return LOG.replace("train.py", f"train_{number}.py").replace("column 2", f"column {number}")


def soak(bot: Bot, github: GitHub, requests: int) -> None:
    mix, process = Mix(bot, github), psutil.Process(bot.process.pid)
    done, samples = [], []
    started = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        for stage in range(STAGES):
            done += pool.map(mix.run, range(requests * stage // STAGES, requests * (stage + 1) // STAGES))
            bot.drain()
            samples.append((process.memory_info().rss >> 20, process.num_threads(), process.num_fds()))
    seconds = time.perf_counter() - started
    right = sum(
        [expected in text_of(answer) for answer in bot.slack.answers_to(payload)] == [True]
        for payload, expected in done
    )
    print(f"soak: {right} of {requests} mixed requests answered once and rightly, in {seconds:.0f} s")
    used = process.cpu_times()
    own, children = used.user + used.system, used.children_user + used.children_system
    print(f"  CPU since start-up: {own:.0f} s in the bot, {children:.0f} s in its children")
    for name, values in zip(("resident MB", "threads", "open files"), zip(*samples, strict=True), strict=True):
        print(f"  {name} after each tenth: {' '.join(map(str, values))}")
    for name, pattern in (("queue", "queue*"), ("kept replies", "replies/*")):
        print(f"  {name} on disk: {sum(path.stat().st_size for path in bot.state.glob(pattern)) / 2**20:.1f} MB")
    if right != requests:
        sys.exit("some requests were lost, repeated or answered wrongly")


def main() -> None:
    requests = int(sys.argv[1]) if sys.argv[1:] else 2000
    with tempfile.TemporaryDirectory() as scratch, StandIn() as slack, GitHub() as github:
        with Bot(slack, Path(scratch), http=False) as bot:
            burst(bot, "Socket Mode")
        with Bot(slack, Path(scratch), extra=github.variables, slack_repositories=REPOSITORY) as bot:
            burst(bot, "HTTP")
            soak(bot, github, requests)


if __name__ == "__main__":
    main()
