from dataclasses import replace

import pytest

from tests.support import EVIDENCE, GOOD_FIX, HEAD, LOG, change, write_entry
from triage import explain, to_json, to_markdown
from triage.pipeline import Pipeline
from triage.settings import load_settings

QUESTION = '[question]\nask = "Who wrote the file?"\ncheck = "print(text[:9])"\nmeans = "A person did."\n'
SUPPORT = "[[supports]]\ntext = 'by hand'\nnote = 'it was typed'\nsays = 'Look at column {column}.'\n"


@pytest.fixture
def diagnose(team):
    """The answer as far as entries give it."""

    def by_entries(text=LOG, **settings):
        answer = explain(text, kb=team, verify=False, **settings)
        return replace(answer, matches=tuple(match for match in answer.matches if ":" not in match.id))

    return by_entries


def ids(answer):
    return [match.id for match in answer.matches]


def test_captured_values_appear_in_the_answer(team, diagnose):
    write_entry(team)
    assert to_json(diagnose())["matches"][0]["title"] == "Your JSON goes wrong at column 2"


def test_an_unrelated_traceback_is_unknown_and_prose_is_no_failure(diagnose):
    assert diagnose(LOG).verdict == "unknown"
    assert diagnose("It would be nice if the tokenizer could pick a padding token by itself.").verdict == "no-failure"


def test_a_weak_sign_needs_support(team, diagnose):
    write_entry(team, evidence=EVIDENCE.replace('"likely"', '"weak"') + SUPPORT)
    assert diagnose().verdict == "unknown"
    assert to_json(diagnose(f"I wrote it by hand.\n{LOG}"))["matches"][0]["cause"].endswith("Look at column 2.")


def test_equal_entries_ask_their_question_and_evidence_separates_them(team, diagnose):
    write_entry(team, "typed", evidence=EVIDENCE + SUPPORT + QUESTION)
    write_entry(team, "printed")
    assert diagnose().verdict == "ambiguous"
    assert "Who wrote the file?" in to_markdown(diagnose())
    assert ids(diagnose(f"I wrote it by hand.\n{LOG}")) == ["typed"]
    assert ids(diagnose(muted="typed")) == ["printed"]


@pytest.mark.parametrize(
    ("version", "verdict"), [("1.9.0", "unknown"), ("2.0.0+cu121", "known"), ("1.9.0.dev0", "known")]
)
def test_a_stated_version_rules_a_cause_out(team, diagnose, version, verdict):
    write_entry(team, head=HEAD + 'affects = { torch = ">=2" }\n')
    assert diagnose(f"torch=={version}\n{LOG}").verdict == verdict


def test_context_rules_a_cause_out_and_says_why(team, diagnose):
    write_entry(team, evidence=EVIDENCE + "[[rules_out]]\nframe = 'in load_config'\nnote = 'it is a config'\n")
    answer = diagnose()
    [candidate] = [item for item in answer.considered if item.entry.id == "single-quotes"]
    assert (answer.verdict, candidate.against) == ("unknown", ("it is a config",))


def test_an_unforeseen_wording_needs_both_similarity_and_frames(team, diagnose):
    write_entry(team, head=HEAD + "frames = 'in raw_decode'\n", evidence=EVIDENCE.replace('"likely"', '"certain"'))
    reworded = LOG.replace("name enclosed in double quotes: line 1 column 2 (char 1)", "key in quotation marks")
    [match] = diagnose(reworded).matches
    assert (match.id, match.general, match.plan) == ("single-quotes", True, None)
    assert diagnose(reworded.replace("raw_decode", "other")).verdict == "unknown"
    assert diagnose(LOG.replace("Expecting property name enclosed in double quotes", "Bad escape")).verdict == "unknown"


def test_values_and_versions_choose_the_fixes_and_an_unsafe_one_comes_last(team, diagnose):
    fixes = [
        change("fixes", "a = 1", 'unsafe = "It runs the text."\nfirst = { test = "column > 0" }', title="Evaluate"),
        GOOD_FIX,
        change("fixes", "b = 1", 'first = { test = "column > 5" }', title="Far"),
        change("fixes", "c = 1", 'when = { versions = { torch = "<2" } }', title="Old"),
    ]
    write_entry(team, changes="".join(fixes))

    def titles(text):
        return [fix.title for fix in diagnose(text).matches[0].fixes]

    assert titles(LOG) == ["Use double quotes", "Far", "Old", "Evaluate"]
    assert titles("torch==2.1.0\n" + LOG.replace("column 2", "column 9")) == ["Far", "Use double quotes", "Evaluate"]


@pytest.mark.parametrize(
    ("around", "verdict"),
    [
        ("{}", "known"),
        ("Where does this come from?\n\nI have encountered {} many times.", "known"),
        ("Loading\n\nIt crashes at the start.\n\n```\n{}\n```\nAny ideas", "known"),
        ("I can't load it\n\nThe console has\n{}\nand nothing else.", "known"),
        ('The request fails\n\nResponse\n{{\n  "detail": "{}"\n}}', "known"),
        ("OSError: the settings were not loaded\n\n```\nJSONDecodeError: {}\n```", "known"),
        ("Feature request: a clearer error\n\nToday it prints\n{}", "no-failure"),
        ("Is this an error?\n\nUserWarning: {}\nIt trains well.", "no-failure"),
        ("Notes\n\nThe parser has messages like\n{}\nand more.", "no-failure"),
    ],
)
def test_a_known_message_pasted_without_its_type(team, diagnose, around, verdict):
    write_entry(team)
    assert diagnose(around.format("Expecting property name enclosed in double quotes")).verdict == verdict


@pytest.mark.parametrize("pattern", ["端口 .+ 被占用", r"\p{Han}+ 29500", r"^.. 29500 ...$"])
def test_a_sign_proposes_its_entry_for_a_message_in_any_script(team, pattern):
    write_entry(team, evidence=f"[[signs]]\nweight = 'certain'\nmessage = '{pattern}'\n")
    assert "single-quotes" in Pipeline(load_settings(kb=team)).matcher.exact.wording("端口 29500 被占用".encode())
