"""The Action's `plan` and `post` steps in this process, with scripted results in place of the `verify` step.

test_workflows.py runs the real thing.
"""

import json
import re
from dataclasses import dataclass

from tests.github.standin import BOT, REPOSITORY, TOKEN
from triage.github import action, workflow
from triage.github.handoff import PlannedRun, pack, unpack
from triage.github.inputs import read_inputs
from triage.issues.client import Client
from triage.verify.result import FixOutcome, Result


@dataclass
class Ran:
    status: int
    outputs: dict
    summary: str
    log: str
    planned: list

    @property
    def outcome(self):
        return self.outputs.get("outcome")


def result_of(plan, fixes):
    """`fixes` is one status for every fix, or one for each."""
    if fixes == "not-run":
        return Result(entry=plan.entry, status="not-run", detail="The package index is out of reach.")
    if fixes == "not-reproduced":
        return Result(entry=plan.entry, status="not-reproduced", detail="It failed in another way.")
    statuses = [fixes] * len(plan.fixes) if isinstance(fixes, str) else fixes
    outcomes = {number: FixOutcome(status=status) for number, status in zip(plan.fixes, statuses, strict=True)}
    return Result(entry=plan.entry, status="reproduced", device="CPU", fixes=outcomes)


class Bot:
    def __init__(self, github, pipeline, folder, monkeypatch, capsys):
        self.github, self.pipeline, self.folder = github, pipeline, folder
        self._monkeypatch, self._capsys = monkeypatch, capsys
        self.waits = []
        monkeypatch.setenv("GITHUB_REPOSITORY", REPOSITORY)
        for variable in ("GITHUB_EVENT_PATH", "GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"):
            monkeypatch.setenv(variable, str(folder / variable))

    def run(self, issue, comment=None, fixes="verified", token=TOKEN, meanwhile=lambda: None, edit=False, **inputs):
        """`meanwhile` happens while the repro would be running."""
        event = {"action": "created", "comment": comment} if comment else {"action": "edited" if edit else "opened"}
        (self.folder / "GITHUB_EVENT_PATH").write_text(json.dumps({**event, "issue": issue}))
        for variable in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"):
            (self.folder / variable).write_text("")
        self._monkeypatch.setenv("INPUTS", json.dumps({key.replace("_", "-"): value for key, value in inputs.items()}))
        client = Client(self.github.url, token, sleep=self.waits.append)
        status, plans = 0, []
        try:
            with workflow.step():
                action.plan(read_inputs(), client, self.pipeline)
            plans = [run.plan for run in unpack(self._outputs().get("plan", ""), "plan")]
            meanwhile()
            runs = [PlannedRun(plan=plan, result=result_of(plan, fixes)) for plan in plans]
            self._monkeypatch.setenv("INPUT_NEW_RESULTS", pack(runs))
            with workflow.step():
                action.post(read_inputs(), client, self.pipeline)
        except SystemExit as stop:
            status = stop.code
        summary = (self.folder / "GITHUB_STEP_SUMMARY").read_text()
        return Ran(status, self._outputs(), summary, self._capsys.readouterr().out, [plan.entry for plan in plans])

    def reply(self, issue, body, author, **options):
        return self.run(issue, self.github.add_comment(issue, body, author), **options)

    def said(self, issue):
        return [comment["body"] for comment in self.github.comments_on(issue, BOT)]

    def _outputs(self):
        text = (self.folder / "GITHUB_OUTPUT").read_text()
        return {name: value for name, _, value in re.findall(r"([\w-]+)<<(\w+)\n(.*?)\n\2\n", text, re.DOTALL)}
