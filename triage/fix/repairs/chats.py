"""Conversations in a form that the chat template does not take."""

from collections.abc import Iterator

from triage.fix.repairs.common import set_argument
from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.seen import Seen
from triage.fix.repairs.sites import Site
from triage.fix.repairs.trl_data import on_given

_SPEAKERS = ("role", "from", "speaker", "author", "sender")
_TEXTS = ("content", "value", "text", "message", "utterance")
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


FOR_FAILURE = (turns, unmarked_answers)
