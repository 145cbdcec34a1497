"""A reporter's text stays text, and no message or line makes a rule fail."""

import importlib
import re
import shlex

from hypothesis import given, settings
from hypothesis import strategies as st

from triage.explainers import FOR_A_CRASH
from triage.explainers.case import Case
from triage.report import Failure, Frame, Report
from triage.settings import load_settings

MODULES = [
    importlib.import_module(f"triage.explainers.{line.split()[0]}") for line in FOR_A_CRASH if "general." in line
]
WORDINGS = [(module, rule.types, text) for module in MODULES for rule in module.rules._rules for text in rule.wordings]
SETTINGS = load_settings(verify=False)
TEXTS = st.sampled_from(["", "0", "1, 0", "-1", "['a']", "`@all`", "(", "x" * 900, "\\", "None", "//"])
LINES = st.sampled_from(["", "(", "a, b = f(x)[0] / y.z", "for x in", "é.f('\\d', **k)", "[" * 400, "raise X"])


@settings(max_examples=25)
@given(TEXTS, st.sampled_from(["0", "1", "-3", "9" * 15]), LINES)
def test_any_values_in_any_wording_are_answered_or_not_but_never_raise(text, number, line):
    for module, types, wording in WORDINGS:
        message = re.sub(r"\{\w*\}", lambda _: text, re.sub(r"\{\w+#\}", number, wording))
        failure = Failure(types[0] if types else "", message, (Frame("train.py", 1, "f", code=line),))
        for finding in module.explain(Case(Report(failure), {}, SETTINGS, None)):
            prose = " ".join([finding.title, finding.cause, *(fix.title for fix in finding.fixes)])
            assert "@all" not in re.sub(r"`[^`]*`", "", prose), prose


def test_a_path_is_one_word_of_the_command(project):
    said = project.explain(project.run("open('a b; touch c/x.txt')"))
    assert shlex.split(said.finding.fixes[0].steps) == ["ls", "--", "a b; touch c"]
