"""What later runs put right in a comment that otherwise stands."""

import io
import zipfile

import pytest

from tests.github.crashes import KNOWN, UNKNOWN
from tests.github.standin import MAINTAINER

# No label and no known format, so only the reporter's edit can tell that it is a secret.
SECRET = "plumcake77"
LEAKING = KNOWN.replace("read(name)", f'read(name, "{SECRET}")')


@pytest.mark.parametrize("situation", ["nothing runs", "a maintainer answered", "closed", "another crash"])
def test_a_secret_that_is_edited_out_of_the_issue_leaves_the_comment(github, bot, situation):
    issue = github.add_issue(LEAKING)
    bot.run(issue)
    assert SECRET in bot.said(issue)[0]
    issue["body"] = UNKNOWN if situation == "another crash" else LEAKING.replace(SECRET, "xxx")
    if situation == "closed":
        github.close(issue)
    elif situation != "nothing runs":
        github.add_comment(issue, "Your password is in the traceback.", MAINTAINER)
    assert bot.run(issue, fixes="not-run", edit=True).outcome == "updated"
    [comment] = bot.said(issue)
    assert SECRET not in comment
    assert "Fix (verified)" in comment
    assert bot.run(issue, fixes="not-run").outcome == "unchanged"


def test_it_leaves_also_while_an_attachment_cannot_be_read(github, bot):
    attached = github.attach("more.log", b"step 1")
    issue = github.add_issue(f"{LEAKING}\n{attached}")
    bot.run(issue)
    github.files.clear()
    issue["body"] = attached
    bot.run(issue, edit=True)
    assert SECRET not in bot.said(issue)[0]


def test_a_label_lost_to_a_server_error_is_added_by_the_next_run(github, bot):
    issue = github.add_issue(KNOWN)
    github.fail("POST", "/labels", 502, times=4)
    assert (bot.run(issue, labels="known-bug").status, issue["labels"]) == (2, [])
    bot.run(issue, labels="known-bug")
    assert [label["name"] for label in issue["labels"]] == ["known-bug"]


def test_a_label_that_a_person_removed_stays_off(github, bot):
    issue = github.add_issue(KNOWN)
    bot.run(issue, labels="known-bug")
    github.unlabel(issue, "known-bug")
    assert (bot.run(issue, labels="known-bug").status, issue["labels"]) == (0, [])


def test_a_zipped_log_is_answered(github, bot):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr("logs/train.log", KNOWN)
    issue = github.add_issue(f"See {github.attach('logs.zip', archive.getvalue())}")
    assert bot.run(issue).outcome == "posted"
