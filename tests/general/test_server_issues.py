"""Long issues about a server, whose templates, argument dumps and inner calls are not the reporter's doing."""

import pytest

from triage.pipeline import Pipeline
from triage.report import read_text
from triage.settings import load_settings

SITE = "/env/lib/python3.11/site-packages"


def crash(error, *frames):
    lines = "".join(f'  File "{path}", line 3, in run\n    {code}\n' for path, code in frames)
    return f"Traceback (most recent call last):\n{lines}{error}\n"


@pytest.fixture(scope="module")
def matches(tmp_path_factory):
    pipeline = Pipeline(load_settings(verify=False, cache_dir=tmp_path_factory.mktemp("cache")))
    return lambda text, title="": pipeline.diagnose(read_text(text, title=title), "-").matches


def test_a_crash_of_the_environment_script_is_the_failure_only_if_the_report_is_about_it():
    error = "ModuleNotFoundError: No module named 'vllm'"
    log = crash(error, ("/job/collect_env.py", "from vllm.envs import environment_variables"))
    other = crash("ValueError: bad shape", ("/job/serve.py", "serve()"))
    assert read_text(f"```\n{log}```\n", title="The wheel does not build").failure.frames == ()
    assert read_text(f"```\n{log}```\n\n```\n{other}```\n", title="It crashes").failure.type == "ValueError"
    assert read_text(f"# Build fails: AssertionError: no sources\n\n{log}").failure.type == "AssertionError"
    assert read_text(f"# {error}\n\n```\n{log}```\n").failure.frames
    assert read_text(log).failure.type == "ModuleNotFoundError"


@pytest.mark.parametrize(
    ("call", "is_theirs"),
    [("llm.generate(prompts)", False), ("build(is_prompt=True)", True), ("build(**options)", True), ("build(", True)],
)
def test_a_keyword_that_a_server_passes_to_itself_is_not_the_reporters_to_delete(matches, call, is_theirs):
    log = crash(
        "TypeError: XFormersMetadata.__init__() got an unexpected keyword argument 'is_prompt'",
        ("/job/bench.py", call),
        (f"{SITE}/vllm/attention/backends/abstract.py", "return cls.get_metadata_cls()(*args, **kwargs)"),
    )
    found = matches(f"vllm==0.5.1\n{log}", "It crashes")
    assert any(match.id.startswith("api:") for match in found) is is_theirs


def test_a_module_that_is_no_package_is_not_blamed_on_its_release(matches):
    frame = (f"{SITE}/zorbkit/jit.py", "import triton.compiler")
    error = "ModuleNotFoundError: No module named 'triton.compiler'"
    assert [match.id for match in matches(crash(error, frame), "It crashes")] != []
    found = matches(crash(f"{error}; 'triton' is not a package", frame), "It crashes")
    assert "module:not-in-installed-version" not in [match.id for match in found]


def test_torchs_warning_about_numpy_is_no_missing_package(matches):
    assert [match.id for match in matches("# No module named 'numpy'\n\nIt fails.")] == ["module:not-installed"]
    assert not matches("# Failed to initialize NumPy: No module named 'numpy'\n\nThe build fails.")


def test_vllms_undefined_operators_mean_an_unbuilt_extension(matches):
    log = crash("NameError: name 'vllm_ops' is not defined", ("/job/vllm/vllm/_custom_ops.py", "vllm_ops.rms_norm(x)"))
    assert matches(log)[0].id == "compiled:unbuilt:vllm"


@pytest.mark.parametrize(("root", "first"), [("/job/vllm", "Install the checkout again"), (SITE, "If you installed")])
def test_mixed_files_in_a_checkout_are_rebuilt_first(matches, root, first):
    place = f"{root}/vllm/vllm_flash_attn/__init__.py"
    log = crash(
        f"ImportError: cannot import name 'flash_attn_varlen_func' from 'vllm.vllm_flash_attn' ({place})",
        (f"{root}/vllm/attention/flash.py", "from vllm.vllm_flash_attn import flash_attn_varlen_func"),
    )
    assert matches(log)[0].fixes[0].title.startswith(first)


@pytest.mark.parametrize(("setting", "offloads"), [("cpu_offload_gb=0", False), ('"offload_param": {}', True)])
def test_an_argument_dump_does_not_show_offloading(matches, setting, offloads):
    error = "torch.multiprocessing.spawn.ProcessExitedException: process 0 terminated with signal SIGKILL"
    [match] = matches(f"{setting}\n{error}")
    assert (match.fixes[0].title == "Offload less to the CPU") is offloads


def test_vllm_on_an_old_gpu_is_not_told_to_use_float16(matches):
    log = crash("RuntimeError: PassManager::run failed", (f"{SITE}/vllm/attention/ops/prefill.py", "kernel[grid](q)"))
    [match] = matches(f"GPU 0: Tesla V100\n{log}", "It crashes")
    assert match.fixes[0].title.startswith("Try another triton")


@pytest.mark.parametrize(("package", "is_a_model"), [("sentence_transformers", True), ("zorbkit", False)])
def test_a_missing_folder_of_an_embedding_model(matches, package, is_a_model):
    log = crash("ValueError: Path ./runs/best not found", (f"{SITE}/{package}/model.py", "raise ValueError(text)"))
    assert ("hub:no-model-folder" in [match.id for match in matches(log)]) is is_a_model


@pytest.mark.parametrize(("package", "is_answered"), [("zorbkit", True), ("vllm", False)])
def test_an_issue_is_not_told_to_install_what_a_server_imports_by_platform(matches, package, is_answered):
    log = crash("ModuleNotFoundError: No module named 'acmekernels'", (f"{SITE}/{package}/a.py", "import acmekernels"))
    assert bool(matches(log, "It crashes")) is is_answered
