"""What the GitHub stand-in stores, and the methods that tests use to fill it."""

import itertools
from collections import defaultdict
from datetime import UTC, datetime, timedelta

from tests.github.openapi import shaped

REPOSITORY = "acme/trainer"
BOT = "github-actions[bot]"
MAINTAINER = "maintainer"
REPORTER = "reporter"


class Tracker:
    """Issues and comments are GitHub's own JSON, which a test may change in place."""

    def __init__(self, url):
        self.url = url
        self.issues = {}
        self.comments = {}
        self.timelines = defaultdict(list)
        self.reactions = defaultdict(list)
        self.files = {}
        self.tree = []
        """The paths in the default branch."""
        self.private = set()
        """Repositories that only the token may read."""
        self.permissions = {MAINTAINER: "write"}
        self._ids = itertools.count(1000)

    def add_issue(self, body, title="Training crashes", author=REPORTER, labels=(), repository=REPOSITORY, **fields):
        number = 1 + sum(name == repository for name, _ in self.issues)
        issue = shaped(
            "issue",
            **self._written(author, body),
            number=number,
            title=title,
            state="open",
            labels=[self.label(name) for name in labels],
            url=f"{self.url}/api/v3/repos/{repository}/issues/{number}",
            html_url=f"{self.url}/{repository}/issues/{number}",
        )
        self.issues[repository, number] = issue | fields
        return self.issues[repository, number]

    def add_comment(self, issue, body, author=MAINTAINER):
        comment = shaped("issue-comment", **self._written(author, body), issue_url=issue["url"])
        comment["html_url"] = f"{issue['html_url']}#issuecomment-{comment['id']}"
        self.comments[comment["id"]] = comment
        issue.update(comments=issue["comments"] + 1, updated_at=comment["created_at"])
        return comment

    def add_pull_request(self, title, body="", mentions=None, merged=True, repository=REPOSITORY):
        pull = self.add_issue(body, title, MAINTAINER, repository=repository)
        pull["html_url"] = pull["html_url"].replace("/issues/", "/pull/")
        links = dict.fromkeys(("url", "html_url", "diff_url", "patch_url"), pull["html_url"])
        pull["pull_request"] = links | {"merged_at": self.now() if merged else None}
        if merged:
            pull.update(state="closed", closed_at=pull["pull_request"]["merged_at"])
        if mentions:
            source = {"type": "issue", "issue": pull}
            event = shaped("timeline-cross-referenced-event", event="cross-referenced", source=source)
            self.timelines[mentions["url"]].append(event)
        return pull

    def close(self, issue, pull_request=None, commit=None, reason="completed"):
        """`pull_request` is the title of a merged pull request that says it fixes the issue."""
        if pull_request:
            repository = issue["url"].partition("/repos/")[2].rpartition("/issues/")[0]
            self.add_pull_request(pull_request, f"Fixes #{issue['number']}", issue, repository=repository)
        now = self.now()
        issue.update(state="closed", state_reason=reason, closed_at=now, updated_at=now)
        event = shaped("state-change-issue-event", event="closed", commit_id=commit, created_at=now)
        self.timelines[issue["url"]].append(event)

    def unlabel(self, issue, name):
        issue["labels"].remove(self.label(name))
        event = shaped("unlabeled-issue-event", event="unlabeled", label={"name": name, "color": "ffffff"})
        self.timelines[issue["url"]].append(event)

    def attach(self, name, data):
        """The address to put in an issue's text."""
        path = f"/user-attachments/files/{next(self._ids)}/{name}"
        self.files[path] = data
        return self.url + path

    def comments_on(self, issue, author=None):
        found = [comment for comment in self.comments.values() if comment["issue_url"] == issue["url"]]
        return [comment for comment in found if author in (None, comment["user"]["login"])]

    def now(self):
        """A clock that moves a minute whenever something happens."""
        return (datetime(2025, 1, 1, tzinfo=UTC) + timedelta(minutes=next(self._ids))).strftime("%Y-%m-%dT%H:%M:%SZ")

    def user(self, login):
        return shaped("simple-user", login=login, type="Bot" if login.endswith("[bot]") else "User")

    def label(self, name):
        return shaped("label", name=name)

    def _written(self, author, body):
        now = self.now()
        return {
            "id": next(self._ids),
            "body": body,
            "user": self.user(author),
            "author_association": "MEMBER" if author in self.permissions else "NONE",
            "created_at": now,
            "updated_at": now,
        }
