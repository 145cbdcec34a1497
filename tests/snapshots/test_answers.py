"""Whole answers to whole logs. After a change that is meant: scripts/test tests/snapshots --update-snapshots"""

import json
from pathlib import Path

import pytest

from triage import explain, to_json, to_markdown

FOLDER = Path(__file__).parent
LOGS = sorted((FOLDER / "logs").glob("*.log"))


@pytest.mark.parametrize("log", LOGS, ids=lambda log: log.stem)
def test_the_answer_is_the_recorded_one(log, request):
    answer = explain(log.read_text(), verify=False)
    for suffix, text in (("json", json.dumps(to_json(answer), indent=1) + "\n"), ("md", to_markdown(answer))):
        snapshot = FOLDER / "answers" / f"{log.stem}.{suffix}"
        if request.config.getoption("--update-snapshots"):
            snapshot.write_text(text)
        assert text == snapshot.read_text()


def test_the_logs_cover_every_verdict():
    verdicts = {json.loads((FOLDER / "answers" / f"{log.stem}.json").read_text())["verdict"] for log in LOGS}
    assert verdicts == {"known", "ambiguous", "unknown", "no-failure"}
