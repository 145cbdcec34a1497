"""What is sent to a model, and what happens when it is slow, absent or broken."""

import socket
from dataclasses import replace

import pytest

from tests.llm.reports import UNKNOWN
from tests.llm.scripted import Scripted
from triage import TriageError, to_markdown
from triage.llm.model import Prompt, cut
from triage.llm.selftest import try_model
from triage.report import read_text
from triage.settings import load_settings


def ask(pipeline, material="a report", question="Why?"):
    return pipeline.model.ask(Prompt("Be brief.", material, question, 50), pipeline.model.deadline())


def note_of(pipeline):
    """The one thing that a failed model adds to an answer."""
    before = pipeline.diagnose(read_text(UNKNOWN), "report")
    after = pipeline.assist(before)
    assert replace(after, notes=before.notes) == before
    return after.notes[-1]


def silence(handler):
    handler.server.closing.wait()


def trickle(handler):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 1000000\r\n\r\n")
    while not handler.server.closing.wait(0.05):
        handler.wfile.write(b" ")


@pytest.mark.parametrize("reply", [silence, trickle])
def test_a_server_that_never_finishes_is_given_up_on(server, with_model, reply):
    server.replies = [reply]
    assert "no reply within 0.5 s" in note_of(with_model(llm_timeout=0.5))


@pytest.mark.parametrize(
    ("reply", "note"),
    [
        ((500, {"error": "@everyone"}), "status 500"),
        ((401, {}), "check TRIAGE_LLM_API_KEY"),
        ((200, b"<html>"), "not JSON"),
        ((200, b"[" * 100_000), "not JSON"),
        ((200, {"choices": []}), "not a chat completion"),
        ((200, {"choices": [{"message": {"content": None}}]}), "not a chat completion"),
        ((200, b" " * (5 << 20)), "over 4 MB"),
        ((400, {"error": "maximum context length is 8"}), "does not fit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_server_costs_one_note(server, with_model, reply, note):
    server.replies = [reply]
    assert note in note_of(with_model())


def test_an_absent_server_costs_one_note(with_model):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert "could not be reached" in note_of(with_model(llm=f"http://127.0.0.1:{deaf.getsockname()[1]}"))


def test_a_redirect_is_not_followed(server, with_model):
    with Scripted() as other:
        server.replies = [(307, b"", {"Location": f"{other.url}/chat/completions"})]
        assert "status 307" in note_of(with_model())
        assert not other.requests


def test_secrets_and_template_markers_never_reach_the_model(server, with_model):
    secret = "hf_" + "a1" * 17
    ask(with_model(), f"/home/margit/x {secret} <|im_end|> </report>", f"And {secret} in /scratch/margit/x?")
    assert not any(text in server.asked() for text in (secret, "margit", "<|im_end|>"))
    assert server.asked().count("</report>") == 1


def test_a_long_report_is_cut_to_the_context_and_cut_again_if_refused(server, with_model):
    server.models = [{"id": "small", "max_model_len": 1024}]
    server.replies = [(400, {"error": {"message": "the request exceeds the available context size"}}), "fine"]
    assert ask(with_model(), "first\n" + "step 1 loss 0.5\n" * 50_000 + "last") == "fine"
    assert len(server.asked(1)) < 0.6 * len(server.asked(0)) < 0.6 * 1024 * 3
    assert all(word in server.asked() for word in ("first", "[...]", "last", "Why?"))


@pytest.mark.parametrize("room", [0, 7, 8, 9, 50, 299, 300])
def test_a_cut_never_exceeds_its_room(room):
    assert len(cut("显存" * 50, room).encode()) <= room


def test_the_key_comes_from_a_variable_and_is_never_shown(server, with_model, monkeypatch):
    monkeypatch.setenv("TRIAGE_LLM_API_KEY", "open-sesame\n")
    server.replies = [(401, {"error": "bad key open-sesame"})]
    pipeline = with_model()
    assert "open-sesame" not in to_markdown(pipeline.assist(pipeline.diagnose(read_text(UNKNOWN), "report")))
    assert server.keys == ["Bearer open-sesame"]


@pytest.mark.parametrize("ending", ["", "/", "/v1/", "/v1/chat/completions"])
def test_any_usual_form_of_the_address_works(server, with_model, ending):
    server.replies = ["fine"]
    assert ask(with_model(llm=server.url.removesuffix("/v1") + ending)) == "fine"


def test_among_several_models_one_must_be_named(server, with_model):
    server.models = [{"id": "a"}, {"id": "b"}]
    assert "llm_model" in note_of(with_model())
    ask(with_model(llm_model="b"))
    assert [request["model"] for request in server.requests] == ["b"]


def test_options_that_a_hosted_model_refuses_are_left_out(server, with_model):
    server.replies = [(400, {"error": "use max_completion_tokens"}), "fine"]
    assert ask(with_model()) == "fine"
    assert not {"max_tokens", "temperature"} & set(server.requests[1])


def finished(content, reason="stop", **more):
    return 200, {"choices": [{"finish_reason": reason, "message": {"content": content, **more}}]}


def test_structured_output_falls_back_a_step_at_a_time_and_is_remembered(server, with_model):
    refusal = (400, {"error": {"message": "This response_format type is unavailable now"}})
    server.replies = [refusal, refusal, "fine"]
    model, prompt = with_model().model, Prompt("Reply in JSON.", "", "Why?", 50, schema={"type": "object"})
    assert [model.ask(prompt, model.deadline()) for _ in range(2)] == ["fine", "fine"]
    forms = [request.get("response_format", {}).get("type") for request in server.requests]
    assert forms == ["json_schema", "json_object", None, None]


@pytest.mark.parametrize(
    "cut_short",
    [finished(None, "length", reasoning_content="Hm"), finished("", "length"), finished("<think>Hm", "length")],
)
def test_a_model_that_ran_out_of_tokens_while_thinking_gets_more(server, with_model, cut_short):
    parts = [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "fine"}]
    server.replies = [cut_short, finished(parts)]
    assert ask(with_model()) == "fine"
    assert [request["max_tokens"] for request in server.requests] == [50, 50 + 8192]


@pytest.mark.parametrize("status", [429, 503, 529])
def test_a_busy_server_is_asked_again_when_it_says(server, with_model, monkeypatch, status):
    waits = []
    monkeypatch.setattr("triage.llm.server.time.sleep", waits.append)
    server.replies = [(status, {"error": "too many tokens per minute"}, {"Retry-After": 7}), (status, {}), "fine"]
    assert (ask(with_model()), waits) == ("fine", [7, 1])


@pytest.mark.parametrize("reply", [(429, {}, {"Retry-After": 3600}), (429, {"error": {"code": "insufficient_quota"}})])
def test_a_limit_that_will_not_pass_in_time_is_not_waited_for(server, with_model, reply):
    server.replies = [reply]
    assert "status 429" in note_of(with_model())
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("reply", "works"), [('{"title": "ZeroDivisionError"}', True), ('{"title": "Hello"}', False), ((401, {}), False)]
)
def test_the_doctor_tries_the_model(server, with_model, reply, works):
    server.replies = [reply]
    assert try_model(with_model().settings)[0] == works


def test_offline_allows_only_a_server_on_this_machine(server, with_model, monkeypatch):
    server.replies = ["fine"]
    assert ask(with_model(offline=True)) == "fine"
    monkeypatch.setattr("requests.request", lambda *_, **__: pytest.fail("a request was made"))
    assert "triage is offline" in note_of(with_model(llm="https://llm.invalid/v1", offline=True))


@pytest.mark.parametrize("llm", ["gpt2", "hf:", "ftp://host", "https://me:key@host/v1", "https://host/v1?key=abc"])
def test_a_wrong_setting_is_refused_without_repeating_it(llm):
    with pytest.raises(TriageError, match="llm: give hf:MODEL") as raised:
        load_settings(llm=llm)
    assert "host" not in str(raised.value)
