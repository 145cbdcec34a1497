"""Finding out whether the configured model answers, and in the form that triage needs."""

import time

from triage.llm import reply
from triage.llm.backend import ModelFailed
from triage.llm.model import Model, Prompt
from triage.settings import Settings

_RULES = 'Reply with one JSON object whose "title" is the name of the exception in the report.'


def try_model(settings: Settings) -> tuple[bool, str]:
    model, started = Model(settings), time.monotonic()
    prompt = Prompt(_RULES, "ZeroDivisionError: division by zero", "Which is it?", 300, schema=reply.schema())
    try:
        deadline = model.deadline()
        name = model.name(deadline)
        title = reply.parse(model.ask(prompt, deadline)).title
    except ModelFailed as error:
        return False, str(error)
    except reply.Malformed:
        return False, f"{name} replies, but not with the JSON that it is asked for"
    if "ZeroDivisionError" not in title:
        return False, f"{name} replies in JSON, but did not find the exception in a one-line report"
    return True, f"{name} replied in {time.monotonic() - started:.1f} s"
