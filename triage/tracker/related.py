"""What is kept of an issue, and how it relates to a report."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CrashSummary:
    """The parts of a failure that are compared."""

    fingerprint: str
    type: str
    subject: str
    """The key, attribute, argument or module that the message is about."""
    words: str
    """The message, without what differs from run to run."""
    telling: bool
    """The message is not one that many different mistakes share."""
    path: tuple[str, ...]
    """The innermost calls in libraries, as `package function`."""
    site: str
    """The words of the deepest line outside torch and the standard library."""
    caller: str | None
    """The library function that holds that line; None if it is the reporter's own."""


@dataclass(frozen=True)
class IndexedIssue:
    """Its texts are redacted, but are still other people's."""

    number: int
    updated: str
    title: str
    state: str
    crash: CrashSummary | None = None
    fixed_by: int | None = None
    """The merged pull request that closed it."""
    commit: str | None = None
    """Or the commit that did."""
    reply: str | None = None
    """Or else the start of a maintainer's reply."""
    reply_id: int | None = None


@dataclass(frozen=True)
class Related:
    repository: str
    site: str
    """Such as `https://github.com`. Addresses are made from it and from numbers, never from anyone's text."""
    issue: IndexedIssue
    score: float
    same: bool
    """The same crash, and not just a close one."""

    @property
    def url(self) -> str:
        return f"{self.site}/{self.repository}/issues/{self.issue.number}"

    @property
    def fix_url(self) -> str | None:
        if self.issue.fixed_by:
            return f"{self.site}/{self.repository}/pull/{self.issue.fixed_by}"
        return f"{self.site}/{self.repository}/commit/{self.issue.commit}" if self.issue.commit else None

    @property
    def reply_url(self) -> str | None:
        return f"{self.url}#issuecomment-{self.issue.reply_id}" if self.issue.reply_id else None
