"""A request to its reply, in time for Slack. Whatever goes wrong, there is a reply that says so."""

import logging
import multiprocessing
import time
from multiprocessing.pool import ThreadPool

from triage import logs
from triage.answer.blocks import View, paragraph, quoted
from triage.answer.model import Answer
from triage.answer.view import view_of
from triage.errors import TriageError
from triage.pipeline import Pipeline, shared_pipeline, with_results
from triage.settings import Settings
from triage.slack.client import Slack
from triage.slack.messages import Reply, reply_of, sentence
from triage.slack.request import Request
from triage.slack.sources import read_request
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
        answer = pipeline.diagnose(report, f"slack:{request.id}", issue)
        deadline = request.expires - SPARE_SECONDS
        if answer.plans and self._settings.verify:
            answer = self._verified(pipeline, answer, deadline)
        return pipeline.assist(answer) if time.time() < deadline else answer

    def _verified(self, pipeline: Pipeline, answer: Answer, deadline: float) -> Answer:
        late = _not_run(answer, "The check could not end within Slack's time limit.")
        check = self._checks.apply_async(lambda: pipeline.verify(answer) if time.time() < deadline else late)
        try:
            return check.get(max(0, deadline - time.time()))
        except multiprocessing.TimeoutError:
            return late
        except TriageError as error:
            return _not_run(answer, sentence(error))


def _not_run(answer: Answer, reason: str) -> Answer:
    return with_results(answer, [Result(entry=plan.entry, status="not-run", detail=reason) for plan in answer.plans])
