"""Runs a small program for real, and diagnoses the traceback that it prints."""

import subprocess
import sys
import traceback
from dataclasses import dataclass

import pytest

from triage.pipeline import Pipeline
from triage.report import read_paths, read_text
from triage.rewrite.apply import apply
from triage.settings import load_settings
from triage.workspace import Workspace


@dataclass
class Said:
    id: str = ""
    words: str = ""
    finding: object = None


class Project:
    def __init__(self, root, pipeline):
        self.root, self.pipeline = root, pipeline

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)

    def run(self, source=None):
        """In this process, which spares importing torch each time. The log is empty if the program ends well."""
        script = self.root / "train.py"
        if source is not None:
            script.write_text(source + "\n")
        try:
            exec(compile(script.read_text(), str(script), "exec"), {"__name__": "__main__"})
        except (Exception, KeyboardInterrupt) as error:
            return "".join(traceback.format_exception(type(error), error, error.__traceback__.tb_next))
        return ""

    def start(self, source, *arguments):
        self.write({"train.py": source})
        command = [sys.executable, "train.py", *arguments]
        return subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, timeout=120).stderr

    def explain(self, log, workspace=None):
        assert log, "the program did not fail"
        report = read_text(log) if isinstance(log, str) else read_paths([log])
        answer = self.pipeline.diagnose(report, "log", workspace=workspace)
        assert not [note for note in answer.notes if "bug in triage" in note]
        if not answer.matches:
            return Said()
        found = answer.matches[0]
        fixes = [part for fix in found.fixes for part in (fix.title, fix.diff, fix.steps) if part]
        return Said(found.id, "\n".join([found.title, found.cause, *fixes]), found)

    def check(self, source, expected, *phrases):
        said = self.explain(self.run(source))
        assert said.id == expected, said.words
        assert [phrase for phrase in phrases if phrase not in said.words] == [], said.words

    def here(self, log):
        return self.explain(log, Workspace(self.root, command=("python", "train.py")))

    def repair(self, source, files=None):
        """Apply the first fix's rewrites, and run the program again."""
        self.write(files or {})
        said = self.here(self.run(source))
        sources = {name: (self.root / name).read_text() for name in ["train.py", *(files or {})]}
        assert said.finding.fixes[0].diff, said.words
        self.write(apply(sources, said.finding.fixes[0].rewrites))
        assert self.run() == "", said.words
        return said


@pytest.fixture(scope="session")
def general_pipeline():
    return Pipeline(load_settings(verify=False, trackers=()))


@pytest.fixture
def project(tmp_path, monkeypatch, general_pipeline):
    monkeypatch.chdir(tmp_path)
    return Project(tmp_path, general_pipeline)
