"""A request to its reply, in time for Slack. Whatever goes wrong, there is a reply that says so."""

import logging
import multiprocessing
import time
from collections.abc import Sequence
from functools import partial
from multiprocessing.pool import ThreadPool

from triage import logs
from triage.answer import Answer
from triage.errors import TriageError
from triage.pipeline import Pipeline, shared_pipeline
from triage.quoting import quoted
from triage.render.blocks import View, paragraph
from triage.render.view import view_of
from triage.settings import Settings
from triage.slack.client import Slack
from triage.slack.messages import Reply, reply_of, sentence
from triage.slack.request import Request
from triage.slack.sources import read_request
from triage.verify.plan import Plan
from triage.verify.result import Result

MOST_STARTS = 5
SPARE_SECONDS = 5 * 60
"""Kept back from Slack's 30 minutes, to answer a whole queue unchecked and to retry the sending."""


class Answerer:
    def __init__(self, slack: Slack, settings: Settings) -> None:
        self._slack = slack
        self._settings = settings
        # Checks run apart from the workers, so that a worker can stop waiting for one.
        self._checks = ThreadPool(settings.slack_workers)

    def reply(self, request: Request) -> Reply:
        try:
            answer = self._answer(request)
            view = view_of(answer)
            issue = [paragraph("Issue:", quoted(answer.issue), "quiet")] if answer.issue else []
            return reply_of(request, View((*view.lead, *issue), view.folded), shareable=answer.failure is not None)
        except TriageError as error:
            reason = sentence(error)
        except Exception as error:
            logs.event("fault", logging.ERROR, error, request=request.id)
            reason = f"That is a fault in triage. The bot's log has it under `{request.id}`."
        return reply_of(request, View((paragraph("I could not answer.", reason),)), shareable=False)

    def _answer(self, request: Request) -> Answer:
        if request.starts > MOST_STARTS:
            raise TriageError(f"the bot was stopped {MOST_STARTS} times while it worked on this report")
        pipeline = shared_pipeline(self._settings)
        report, issue = read_request(request, self._slack, self._settings)
        deadline = request.expires - SPARE_SECONDS
        run = partial(self._run, pipeline, deadline) if self._settings.verify else None
        return pipeline.explain(report, f"slack:{request.id}", issue=issue, run=run, deadline=deadline)

    def _run(self, pipeline: Pipeline, deadline: float, plans: Sequence[Plan]) -> list[Result]:
        late = _not_run(plans, "The check could not end within Slack's time limit.")
        check = self._checks.apply_async(lambda: pipeline.run_plans(plans) if time.time() < deadline else late)
        try:
            return check.get(max(0, deadline - time.time()))
        except multiprocessing.TimeoutError:
            return late
        except TriageError as error:
            return _not_run(plans, sentence(error))


def _not_run(plans: Sequence[Plan], reason: str) -> list[Result]:
    return [Result(entry=plan.entry, status="not-run", detail=reason) for plan in plans]
