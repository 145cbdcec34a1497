"""What somebody asked for, as it is kept on disk."""

from pydantic import BaseModel, ConfigDict

from triage.files import digest

RESPONSE_SECONDS = 30 * 60
"""How long Slack honours a response URL."""


class Request(BaseModel):
    model_config = ConfigDict(frozen=True)

    user: str
    response_url: str
    received: float
    text: str = ""
    """Already redacted."""
    issue: str | None = None
    """An issue's address, in place of the text."""
    files: tuple[str, ...] = ()
    """Slack's ids. The contents are fetched when the request is answered, and never stored."""
    thread: str | None = None
    """The thread that a shared answer goes to."""
    in_thread: bool = False
    """Whether that thread exists yet. Slack hides a private message in one that does not."""
    starts: int = 0

    @property
    def id(self) -> str:
        """The same for a request that arrives twice."""
        return digest(self.response_url, self.user, self.text, self.issue, self.files)

    @property
    def expires(self) -> float:
        return self.received + RESPONSE_SECONDS
