"""The REST operations of the GitHub stand-in. Each returns a status and a JSON body."""

from datetime import datetime

from tests.github.openapi import shaped
from tests.github.tracker import BOT

OPERATIONS = {}
LONGEST_BODY = 65_536


class Refused(Exception):
    def __init__(self, status, message):
        self.reply = status, {"message": message, "documentation_url": "https://docs.github.com/rest"}


def operation(verb, path, under="/repos/{owner}/{repo}"):
    def register(function):
        OPERATIONS[verb, under + path] = function
        return function

    return register


@operation("GET", "")
def get_repository(tracker, call):
    return 200, shaped("full-repository", full_name=call.repository, private=call.repository in tracker.private)


@operation("GET", "/collaborators/{username}/permission")
def get_permission(tracker, call):
    permission = tracker.permissions.get(call.arguments["username"], "read")
    return 200, shaped("repository-collaborator-permission", permission=permission, role_name=permission)


@operation("GET", "/git/trees/{tree_sha}")
def get_tree(tracker, call):
    files = [{"path": path, "mode": "100644", "type": "blob", "sha": "0" * 40} for path in tracker.tree]
    return 200, shaped("git-tree", tree=files)


@operation("GET", "/issues")
def list_issues(tracker, call):
    found = [issue for (name, _), issue in tracker.issues.items() if name == call.repository]
    if not found:
        raise Refused(404, "Not Found")
    found = [issue for issue in found if call.query.get("state", "open") in ("all", issue["state"])]
    if since := call.query.get("since"):
        found = [
            issue for issue in found if datetime.fromisoformat(issue["updated_at"]) >= datetime.fromisoformat(since)
        ]
    order = call.query.get("sort", "created") + "_at"
    return 200, sorted(found, key=lambda issue: issue[order], reverse=call.query.get("direction") != "asc")


@operation("GET", "/search/issues", under="")
def search_issues(tracker, call):
    """Every word must be in the title or the body."""
    words = call.query["q"].lower().split()
    repository = next(word.removeprefix("repo:") for word in words if word.startswith("repo:"))
    issues = [issue for (name, _), issue in tracker.issues.items() if name.lower() == repository]
    if not issues:
        raise Refused(422, "Validation Failed")
    found = [
        shaped("issue-search-result-item", **issue)
        for issue in issues
        if all(word in f"{issue['title']} {issue['body']}".lower() for word in words if ":" not in word)
        and not ("is:issue" in words and "pull_request" in issue)
    ]
    return 200, {"total_count": len(found), "incomplete_results": False, "items": found, "search_type": "lexical"}


@operation("GET", "/pulls/{pull_number}/files")
def list_pull_files(tracker, call):
    return 200, _diff(tracker, int(call.arguments["pull_number"]))


@operation("GET", "/commits/{ref}")
def get_commit(tracker, call):
    return 200, shaped("commit", author={}, committer={}, files=_diff(tracker, call.arguments["ref"]))


def _diff(tracker, change):
    return [shaped("diff-entry", filename=path, patch=patch) for path, patch in tracker.patches.get(change, {}).items()]


@operation("GET", "/issues/{issue_number}")
def get_issue(tracker, call):
    return 200, _issue(tracker, call)


@operation("GET", "/issues/{issue_number}/timeline")
def list_timeline(tracker, call):
    return 200, tracker.timelines[_issue(tracker, call)["url"]]


@operation("GET", "/issues/{issue_number}/comments")
def list_comments(tracker, call):
    return 200, tracker.comments_on(_issue(tracker, call))


@operation("POST", "/issues/{issue_number}/comments")
def create_comment(tracker, call):
    issue = _issue(tracker, call)
    if issue["locked"]:
        raise Refused(403, "Unable to create comment because issue is locked.")
    return 201, tracker.add_comment(issue, _text(call), BOT)


@operation("PATCH", "/issues/comments/{comment_id}")
def update_comment(tracker, call):
    comment = _comment(tracker, call)
    comment.update(body=_text(call), updated_at=tracker.now())
    return 200, comment


@operation("DELETE", "/issues/comments/{comment_id}")
def delete_comment(tracker, call):
    del tracker.comments[_comment(tracker, call)["id"]]
    return 204, None


@operation("POST", "/issues/{issue_number}/labels")
def add_labels(tracker, call):
    labels = _issue(tracker, call)["labels"]
    labels += [tracker.label(name) for name in call.body["labels"] if tracker.label(name) not in labels]
    return 200, labels


@operation("DELETE", "/issues/{issue_number}/labels/{name}")
def remove_label(tracker, call):
    labels = _issue(tracker, call)["labels"]
    if tracker.label(call.arguments["name"]) not in labels:
        raise Refused(404, "Label does not exist")
    labels.remove(tracker.label(call.arguments["name"]))
    return 200, labels


@operation("GET", "/issues/{issue_number}/reactions")
def list_reactions(tracker, call):
    reactions = tracker.reactions[_issue(tracker, call)["url"]]
    return 200, [reaction for reaction in reactions if call.query.get("content") in (None, reaction["content"])]


@operation("POST", "/issues/{issue_number}/reactions")
def create_reaction(tracker, call):
    reactions = tracker.reactions[_issue(tracker, call)["url"]]
    reaction = shaped("reaction", user=tracker.user(BOT), content=call.body["content"])
    if reaction in reactions:
        return 200, reaction
    reactions.append(reaction)
    return 201, reaction


def _issue(tracker, call):
    issue = tracker.issues.get((call.repository, int(call.arguments["issue_number"])))
    if issue is None:
        raise Refused(404, "Not Found")
    if issue.get("deleted"):
        raise Refused(410, "This issue was deleted")
    return issue


def _comment(tracker, call):
    if comment := tracker.comments.get(int(call.arguments["comment_id"])):
        return comment
    raise Refused(404, "Not Found")


def _text(call):
    if len(call.body["body"]) > LONGEST_BODY:
        raise Refused(422, "Body is too long (maximum is 65536 characters)")
    return call.body["body"]
