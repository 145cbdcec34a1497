"""Which addresses belong to the configured GitHub. Nothing is ever sent to any other."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from triage.errors import TriageError

_REPOSITORY = r"[A-Za-z0-9][\w-]{0,99}/(?!\.\.?(?:/|$))[\w.-]{1,100}"
_ISSUE_PATH = re.compile(rf"/({_REPOSITORY})/issues/([1-9]\d{{0,9}})/?", re.ASCII)


@dataclass(frozen=True)
class IssueRef:
    repository: str
    """`OWNER/REPO`. GitHub ignores its case."""
    number: int

    @property
    def path(self) -> str:
        """Its place in the REST API."""
        return f"/repos/{self.repository}/issues/{self.number}"

    def __str__(self) -> str:
        return f"{self.repository}#{self.number}"


def api_url(server: str) -> str:
    address = urlsplit(server)
    if address.netloc == "github.com" or address.netloc.endswith(".ghe.com"):
        return f"https://api.{address.netloc}"
    return f"{server}/api/v3"


def is_url(text: str) -> bool:
    return re.fullmatch(r"https?://\S+", text.strip(), re.IGNORECASE) is not None


def parse_issue_url(url: str, server: str) -> IssueRef:
    """`server` is `Settings.github_url`."""
    try:
        address = urlsplit(url.strip())
    except ValueError:
        raise TriageError(f"{url} is not a web address") from None
    if address.netloc.lower().removeprefix("www.") != urlsplit(server).netloc:
        raise TriageError(f"{url} is not on {server}; for GitHub Enterprise, set TRIAGE_GITHUB_URL")
    match = _ISSUE_PATH.fullmatch(address.path)
    if not match:
        raise TriageError(f"{url} is not an issue's address, which looks like {server}/OWNER/REPO/issues/NUMBER")
    return IssueRef(match[1], int(match[2]))


def parse_repository(text: str, server: str) -> str:
    """`OWNER/REPO`, from that or from the repository's address."""
    name = text.strip().removeprefix(f"{server}/").removesuffix("/").removesuffix(".git")
    if not re.fullmatch(_REPOSITORY, name, re.ASCII):
        raise TriageError(f"{text} is not a repository on {server}; name one as OWNER/REPO")
    return name


def attachment_urls(text: str, server: str) -> list[str]:
    """Uploaded files, in order. Images and videos lie under `assets/` and are left out."""
    folder = rf"(?:user-attachments|{_REPOSITORY})/files/\d{{1,20}}"
    name = r"[\w+~-](?:[\w.+~-]|%(?!2[EFef]|5[Cc])[0-9A-Fa-f]{2}){0,400}"
    found = re.findall(rf"(?<![\w/=.-]){re.escape(server)}/{folder}/{name}", text, re.ASCII)
    return list(dict.fromkeys(url.rstrip(".") for url in found))


def serves_attachments(url: str, server: str) -> bool:
    """Whether a download that started on the server may be redirected here."""
    target, home = urlsplit(url), urlsplit(server)
    host = target.hostname or ""
    if target.scheme != home.scheme or "@" in target.netloc or "\\" in target.netloc:
        return False
    own = host == home.hostname or host.endswith((f".{home.hostname}", ".githubusercontent.com"))
    return own or re.fullmatch(r"github-production-[a-z0-9-]+\.s3\.amazonaws\.com", host) is not None
