"""Answer reports with a large model's replies from a folder, through the real HTTP path.

python -m benchmarks.replay FOLDER {alone,unchecked,checked} explain --json --no-verify FILE...

It prints what `triage explain --json` would, so that any scorer can run it in triage's place. A prompt that has no
reply yet is written to FOLDER as NAME.N.prompt: put the reply beside it as NAME.N.reply and run again, until none is
missing. `alone` gives the model only the report. `unchecked` shows its first explanation, whatever the checks say.
"""

import argparse
import json
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

from tests.llm.scripted import Scripted
from triage.llm import reply
from triage.llm.backend import ModelFailed
from triage.llm.model import Prompt
from triage.pipeline import Pipeline
from triage.render.json import render
from triage.report import read_paths
from triage.settings import load_settings

ALONE = """Explain why this machine-learning job failed, and what to do. Reply with one JSON object:
"title": the cause in one line; "cause": why it happens, in up to three sentences; "fix": the next thing to do, in up to
two sentences; "install": the requirements that fix it, or []; "confidence": "sure", "likely" or "unsure"."""


class Replies:
    def __init__(self, folder):
        self.folder = folder
        self.name, self.given = "", []
        self.tally = Counter()

    def start(self, path):
        self.name, self.given = f"{path.parent.name}-{path.stem}", []

    def __call__(self, handler):
        stem = f"{self.name}.{len(self.given) + 1}"
        prompt = handler.server.asked()
        written = self.folder / f"{stem}.reply"
        if not written.exists():
            (self.folder / f"{stem}.prompt").write_text(prompt)
            self.tally["prompts without a reply"] += 1
            return handler.send(404, {})
        self.given.append(written.read_text())
        self.tally.update({"reports asked about": len(self.given) == 1, "requests": 1})
        self.tally.update({"characters sent": len(prompt), "characters received": len(self.given[-1])})
        self.tally["replies sent back"] += "It was rejected:" in prompt
        handler.send(200, {"choices": [{"message": {"content": self.given[-1]}}]})

    def first_explanation(self):
        for text in self.given:
            proposed = reply.parse(text)
            if proposed.cause:
                fixes = [{"title": proposed.fix, "requirements": list(proposed.install)}]
                return {**proposed.model_dump(include={"title", "cause", "confidence"}), "fixes": fixes}
        return None


def answer_json(path, mode, pipeline, replies):
    report = read_paths([path])
    replies.start(path)
    if mode == "alone":
        answer = replace(pipeline.diagnose(report, str(path)), matches=())
        try:
            pipeline.model.ask(Prompt(ALONE, report.text, "Answer.", 800), pipeline.model.deadline())
        except ModelFailed as error:
            print(f"{path}: {error}", file=sys.stderr)
    else:
        answer = pipeline.explain(report, str(path))
        replies.tally.update(note for note in answer.notes if note.startswith("The language model"))
    rendered = render(answer)
    return rendered if mode == "checked" else rendered | {"llm": {"explanation": replies.first_explanation()}}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("mode", choices=["alone", "unchecked", "checked"])
    arguments, rest = parser.parse_known_args()
    folder = arguments.folder / ("alone" if arguments.mode == "alone" else "with-evidence")
    folder.mkdir(parents=True, exist_ok=True)
    replies = Replies(folder)
    with Scripted() as server:
        server.replies = [replies]
        pipeline = Pipeline(load_settings(llm=server.url, llm_context=16_384, llm_timeout=600, verify=False))
        for name in (name for name in rest if name != "explain" and not name.startswith("--")):
            print(json.dumps(answer_json(Path(name), arguments.mode, pipeline, replies)), flush=True)
    (folder / "tally.json").write_text(json.dumps(replies.tally, indent=1))
    print(dict(replies.tally), file=sys.stderr)


if __name__ == "__main__":
    main()
