"""Conversations in a form that the chat template does not take, and answers that are not found in them."""

import ast
import re
from collections.abc import Iterator

from triage.fix.repairs.common import set_argument
from triage.fix.repairs.finetuning.trl_data import on_given
from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.seen import Seen
from triage.fix.repairs.sites import Site

_SPEAKERS = ("role", "from", "speaker", "author", "sender")
_TEXTS = ("content", "value", "text", "message", "utterance")
_NOT_TEXT = "has no attribute 'endswith'|text input must be|TextEncodeInput"
_BY_ANSWER = """def by_answer(batch):
    chats = batch["messages"]
    ends = [(chat, at) for chat in chats for at, turn in enumerate(chat) if turn["role"] == "assistant"]
    return {"prompt": [chat[:at] for chat, at in ends], "completion": [[chat[at]] for chat, at in ends]}
"""


def _as_turns(given: Site, value: Seen) -> str:
    role, content, user = map(given.literal, ("role", "content", "user"))
    if value.type == "str":
        return f"[{{{role}: {user}, {content}: {given.code}}}]"
    if value.is_mapping:
        inner = [key for key in ("messages", "conversations", "conversation") if key in value.keys]
        return f"{given.operand}[{given.literal(inner[0])}]" if inner else f"[{given.code}]" * ("role" in value.keys)
    keys = value.leaf.keys if value.leaf and value.depth == 1 else {}
    speaker, text = (next((given.literal(key) for key in names if key in keys), "") for names in (_SPEAKERS, _TEXTS))
    if not (speaker and text) or (speaker, text) == (role, content):
        return ""
    who, roles = f"turn[{speaker}]", given.literal({"human": "user", "gpt": "assistant", "bot": "assistant"})
    who = who if speaker == role else f"{roles}.get({who}, {who})"
    return f"[{{{role}: {who}, {content}: turn[{text}]}} for turn in {given.operand}]"


def turns(scene: Scene) -> Iterator[Remedy]:
    is_refused = scene.says("object' has no attribute '(role|content)'|messages should be dicts|has no element 0")
    call = scene.running("apply_chat_template") if is_refused else None
    given = call.argument("conversation", 0) if call else None
    if not given:
        return
    is_json = scene.seen(given).type == "str" and given.name.startswith(("messages", "conversation"))
    if code := f"json.loads({given.code})" if is_json else _as_turns(given, scene.seen(given)):
        title = "The chat template is not given a list of turns"
        cause = "It reads the `role` and the `content` of each."
        edits = [*given.replaced(code), *(given.importing("import json") if is_json else ())]
        yield Remedy("chat-messages-wrong-form", title, cause, "Put the conversation in that form", edits)


def unmarked_answers(scene: Scene) -> Iterator[Remedy]:
    trainer = scene.trainer
    if not (trainer and scene.says(r"assistant_only_loss|not training-compatible") and scene.says("generation")):
        return
    if "messages" in scene.last("table").get("columns", {}) or scene.mentions("assistant_only_loss"):
        edits = on_given(scene, lambda data: f"{data}.map(by_answer, batched=True, remove_columns={data}.column_names)")
        off = set_argument(scene, "assistant_only_loss", False)
        yield Remedy(
            "fix:assistant-only-loss",
            "The chat template does not mark the assistant's turns",
            "`assistant_only_loss` needs `{% generation %}` in the template. A prompt and a completion need no mark.",
            "Make each answer the completion of the turns before it",
            edits and off and [*trainer.before(f"\n{_BY_ANSWER}"), *edits, *off],
            "Still only the answers are learned. A conversation becomes one row for each of them.",
        )


def marker_in_context(scene: Scene) -> Iterator[Remedy]:
    """A space or a line break next to the marker becomes part of its first or last token."""
    if scene.failure or not any("labels" in alert.name for alert in scene.rehearsal.warnings):
        return
    collators = (call for call in scene.nodes(ast.Call) if call.callee == "DataCollatorForCompletionOnlyLM")
    given = [call.argument("response_template", 0) for call in collators]
    given += [call.argument("text", 0) for call in scene.tokenizer_calls]
    for site in filter(None, given):
        text = site.origin().constant
        if not (isinstance(text, str) and re.search(r"(?i)response|answer|assistant|output|INST", text)):
            continue
        for new in dict.fromkeys(new for new in (text.strip(), f" {text.strip()}") if new != text):
            code = f"{site.literal(' ')} + " * new.startswith(" ") + site.operand + ".strip()" * (text != text.strip())
            yield Remedy(
                "labels-all-masked",
                "Every label is masked with -100, since the response marker is never found",
                "By itself the marker is split into other tokens than it is inside a row.",
                f"Look for it {'after a space' if new.startswith(' ') else 'without the white space around it'}",
                site.replaced(code if site.constant is None else site.literal(new)),
            )


def ids_for_text(scene: Scene) -> Iterator[Remedy]:
    """The result is kept as a text column, or is tokenized again."""
    edits = []
    for call in scene.calls("*.apply_chat_template") if scene.says(_NOT_TEXT) else ():
        holder = call.parent.node
        pairs = zip(holder.keys, holder.values, strict=True) if isinstance(holder, ast.Dict) else ()
        names = [call.at(key).constant for key, value in pairs if key and value is call.node]
        names += [call.at(target).name for target in getattr(holder, "targets", ())]
        texts = [site for other in scene.tokenizer_calls if (site := other.argument("text", 0))]
        is_text = {"text", "prompt", "chosen", "rejected"} & {*names} or any(site.origin() == call for site in texts)
        edits += call.with_keyword("tokenize", "False") if is_text and not call.slot("tokenize") else []
    title, cause = "`apply_chat_template` gives ids where text is needed", "It tokenizes unless it is told not to."
    yield Remedy("fix:chat-text", title, cause, "Ask for the text", edits)


def copied_ids(scene: Scene) -> Iterator[Remedy]:
    call = scene.running("clone") if scene.says("'list' object has no attribute 'clone'") else None
    if call and scene.passes_through("map"):
        title, cause = "A list has no `clone`", "Inside `map` the ids are lists, and the collator makes the tensors."
        edits = call.function.replaced(f"{call.receiver.operand}.copy")
        yield Remedy("fix:list-copy", title, cause, "Use `copy`", edits)


FOR_FAILURE = (turns, unmarked_answers, marker_in_context, ids_for_text, copied_ids)
