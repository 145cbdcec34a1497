"""Switching off everything that writes to the Hugging Face Hub. A call with wrong arguments still fails."""

from __future__ import annotations

import inspect
from concurrent.futures import Future
from typing import Any

from . import session
from .patching import Call, wrap

_WRITES = (
    *(
        "create_",
        "delete_",
        "upload_",
        "preupload_",
        "update_",
        "move_",
        "add_",
        "set_",
        "super_squash",
        "permanently_",
    ),
    *("duplicate_", "merge_", "comment_", "rename_", "change_", "edit_", "hide_", "restart_", "pause_", "resume_"),
    *("request_", "accept_", "reject_", "cancel_", "grant_", "enable_", "disable_", "scale_", "suspend_", "unlike"),
    *("run_job", "run_uv_job", "batch_bucket", "sync_bucket", "copy_files"),
)


def _switch_off(owner: Any, name: str, answer: Any = None) -> None:
    """`answer` makes the result from the call's arguments."""
    held = vars(owner).get(name)
    if not inspect.isfunction(held):
        return

    def hook(call: Call) -> None:
        call.answer()
        options = {key: value for key, value in call.kwargs.items() if key != "use_auth_token"}
        try:
            given = inspect.signature(held).bind(*call.args, **options).arguments
        except TypeError as error:
            call.answer(error=TypeError(f"{held.__qualname__}() {error}"))
            return
        session.once("switched-off", what="logging in to the Hub" if "login" in name else "pushes to the Hub")
        call.answer(answer(given) if answer else None)
        if given.get("run_as_future"):
            future: Future[Any] = Future()
            future.set_result(call.result)
            call.answer(future)

    wrap(owner, name, hook)


def in_api(module: Any) -> None:
    def address(given: dict[str, Any]) -> str:
        name = str(given.get("repo_id"))
        return f"{module.api.endpoint}/{name if '/' in name else f'user/{name}'}"

    def commit(given: dict[str, Any]) -> Any:
        return module.CommitInfo(
            commit_url=f"{address(given)}/commit/{'0' * 40}", commit_message="", commit_description="", oid="0" * 40
        )

    for name in [name for name in vars(module.HfApi) if name.startswith(_WRITES)]:
        is_commit = name in ("create_commit", "upload_file", "upload_folder")
        repository = (lambda given: module.RepoUrl(address(given))) if name == "create_repo" else None
        _switch_off(module.HfApi, name, commit if is_commit else repository)
        if hasattr(module, name):  # A method that was bound before it was replaced.
            setattr(module, name, getattr(module.api, name))


def in_login(module: Any) -> None:
    for name in ("login", "notebook_login", "interpreter_login", "logout"):
        _switch_off(module, name, _use_token)


def _use_token(given: dict[str, Any]) -> None:
    """For this process only, so that gated files can still be read."""
    import os

    if isinstance(given.get("token"), str):
        os.environ["HF_TOKEN"] = given["token"]


def in_transformers(module: Any) -> None:
    _switch_off(module.PushToHubMixin, "push_to_hub")


def in_datasets(module: Any) -> None:
    for name in ("Dataset", "DatasetDict", "IterableDataset", "IterableDatasetDict"):
        _switch_off(getattr(module, name), "push_to_hub")
