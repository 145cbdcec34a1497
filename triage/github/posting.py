"""Writing to an issue: one comment, however often a run is repeated or a response is lost."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import quote

from triage.errors import TriageError
from triage.github.marks import own_comments
from triage.issues.addresses import IssueRef
from triage.issues.client import ATTEMPTS, Client, GitHubError
from triage.issues.model import Comment, comment_from, fetch_comments

# A deleted comment leaves no trace in the API, so a reaction on the issue records that we spoke. Other workflows
# share our login, and many of them react with `eyes`.
_REACTION = "rocket"


@dataclass(frozen=True)
class Poster:
    client: Client
    ref: IssueRef
    login: str

    def has_spoken(self) -> bool:
        reactions = self.client.pages(f"{self.ref.path}/reactions", {"content": _REACTION})
        return any((reaction["user"] or {}).get("login", "").lower() == self.login.lower() for reaction in reactions)

    def record_having_spoken(self) -> None:
        self._post_again_if_lost("reactions", {"content": _REACTION})

    def create(self, body: str) -> Comment:
        """After an error GitHub may have stored the comment, so it is looked for before it is sent again."""
        for attempt in range(1, ATTEMPTS):
            try:
                return self._create(body)
            except GitHubError as error:
                if not error.transient:
                    raise
            self.client.sleep(2**attempt)
            if stored := self._only_one():
                return stored
        return self._create(body)

    def edit(self, comment: Comment, body: str) -> None:
        self.client.request("PATCH", self._path(comment), {"body": body})

    def remove(self, comments: Sequence[Comment]) -> None:
        for comment in comments:
            with _already_gone():
                self.client.request("DELETE", self._path(comment))

    def add_labels(self, labels: Sequence[str]) -> None:
        if labels:
            self._post_again_if_lost("labels", {"labels": list(labels)})

    def removed_labels(self) -> set[str]:
        """In lower case, those that anyone but us took off the issue."""
        events = (
            event for event in self.client.pages(f"{self.ref.path}/timeline") if event.get("event") == "unlabeled"
        )
        by_others = (event for event in events if (event["actor"] or {}).get("login", "").lower() != self.login.lower())
        return {event["label"]["name"].lower() for event in by_others}

    def remove_labels(self, labels: Sequence[str]) -> None:
        for label in labels:
            with _already_gone():
                self.client.request("DELETE", f"{self.ref.path}/labels/{quote(label, safe='')}")

    def _create(self, body: str) -> Comment:
        created = comment_from(self.client.request("POST", f"{self.ref.path}/comments", {"body": body}))
        if created.author.login.lower() != self.login.lower():
            # No later run would know this comment for ours, and each would add another.
            self.remove([created])
            raise TriageError(f"the token belongs to {created.author.login}; set the input `login` to that name")
        with contextlib.suppress(GitHubError):  # The comment stands, and the next run looks for twins again.
            return self._only_one() or created
        return created

    def _only_one(self) -> Comment | None:
        """Two runs at once, or a request that was stored late, leave twins. Every run keeps the oldest."""
        ours = [posted.comment for posted in own_comments(fetch_comments(self.client, self.ref), self.login)]
        self.remove(ours[1:])
        return ours[0] if ours else None

    def _post_again_if_lost(self, collection: str, body: object) -> None:
        self.client.request("POST", f"{self.ref.path}/{collection}", body, repeatable=True)

    def _path(self, comment: Comment) -> str:
        return f"/repos/{self.ref.repository}/issues/comments/{comment.id}"


@contextlib.contextmanager
def _already_gone() -> Iterator[None]:
    try:
        yield
    except GitHubError as error:
        if error.status != 404:
            raise
