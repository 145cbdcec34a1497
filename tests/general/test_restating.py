"""An issue gets no answer that only puts its error in other words, or that blames its author for a library's line."""

import pytest

from triage.pipeline import Pipeline
from triage.report import read_text
from triage.settings import load_settings

SITE = "/env/lib/python3.11/site-packages"


def crash(error, path=f"{SITE}/datasets/load.py", code="run()"):
    return f'Traceback (most recent call last):\n  File "{path}", line 3, in load\n    {code}\n{error}\n'


@pytest.fixture(scope="module")
def pipeline(tmp_path_factory):
    return Pipeline(load_settings(verify=False, cache_dir=tmp_path_factory.mktemp("cache")))


@pytest.fixture
def found(pipeline):
    return lambda text, title="": [match.id for match in pipeline.diagnose(read_text(text, title=title), "-").matches]


NO_FILE = "FileNotFoundError: [Errno 2] No such file or directory: 'rows.jsonl'"
SYMPTOMS = {
    "path:not-found": crash(NO_FILE),
    "data:past-last-row": crash("IndexError: Index 9 out of range for dataset of size 9."),
    "empty:empty-dataset": crash("ValueError: num_samples should be a positive integer value, but got num_samples=0"),
    "storage:host-memory": crash("OSError: Memory mapping file failed: Cannot allocate memory"),
    "service:refused": crash("openai.InternalServerError: Error code: 500"),
    "service:nothing-listening": crash("ConnectionRefusedError: [Errno 111] Connection refused"),
    "module:not-on-path": crash("ModuleNotFoundError: No module named 'zorbkit.tools'"),
    "conversion:none-as-path": crash("TypeError: expected str, bytes or os.PathLike object, not NoneType"),
    "device:no-gpu": crash("RuntimeError: No CUDA GPUs are available"),
    "service:unreachable": crash("ReadTimeoutError: Read timed out."),
    "loss:rows": "ValueError: Expected input batch_size (7) to match target batch_size (9).",
    "loss:diverged": "RuntimeError: Function 'MulBackward0' returned nan values in its 0th output.",
    "path:malformed": "FileNotFoundError: [Errno 2] No such file or directory: ''",
    "attribute:setting-missing": "Run with openrlhf\nConfigAttributeError: Key 'zork' is not in struct",
    "flag:required": "python sft.py --config a.yaml\nsft.py: error: the following arguments are required: --output_dir",
    "killed:native-crash": "Segmentation fault (core dumped)",
    "prompt:trainer-column": crash(
        f'  File "{SITE}/trl/trainer/dpo_trainer.py", line 8, in tokenize\n    row["prompt"]\nKeyError: \'prompt\'',
        "/job/train.py",
    ),
}


@pytest.mark.parametrize("finding", SYMPTOMS)
def test_a_symptom_is_explained_in_a_log_and_not_in_an_issue(found, finding):
    assert found(SYMPTOMS[finding]) == [finding]
    assert found(SYMPTOMS[finding], "It crashes") == []


def test_an_issue_is_answered_where_the_fault_is_its_authors(found):
    assert found(crash(NO_FILE, "/job/train.py"), "It crashes") == ["path:not-found"]
    assert found(crash("openai.AuthenticationError: Error code: 401"), "It crashes") == ["service:refused"]


def test_an_issue_is_answered_where_the_message_hides_the_cause(found):
    no_rows = crash("SchemaInferenceError: Please pass `features` or at least one example when writing data")
    assert found(no_rows, "It crashes") == ["empty:no-examples"]
    no_script = "python: can't open file '/repo/src/sft.py': [Errno 2] No such file or directory"
    assert found(no_script, "It crashes") == ["path:no-script"]


@pytest.mark.parametrize(
    ("call", "expected"),
    [("Tuner(options, model=net)", ["call:repeated-in-shown-call"]), ("Tuner(model=net, **options)", [])],
)
def test_a_repeated_argument_without_frames_needs_the_call(found, call, expected):
    issue = f"```\ntuner = {call}\n```\nIt gives `TypeError: __init__() got multiple values for argument 'model'`"
    assert found(issue, "It crashes") == expected


def test_a_name_in_a_code_span_keeps_its_own_quotation_marks(found):
    error = "ModuleNotFoundError: No module named `'scipy'`"
    assert found(crash(error, "/job/train.py", "import scipy")) == ["module:not-installed"]


def test_a_servers_tensors_are_its_own(found):
    error = "TypeError: expected Tensor as element 1 in argument 0, but got NoneType"
    assert found(crash(error, "/job/train.py")) == ["tensor:not-a-tensor"]
    assert found(crash(error, f"{SITE}/sglang/srt/batch.py")) == []


def test_a_namespace_is_not_taken_for_a_distribution(found):
    log = crash("ModuleNotFoundError: No module named 'cuda.bindings'", f"{SITE}/gemm/jit.py", "import cuda.bindings")
    assert found(log, "It crashes") == []


def test_a_package_that_lacks_its_own_name_is_not_called_too_old(found):
    error = "AttributeError: module 'numpy' has no attribute '_no_nep50_warning'"
    code = "@np._no_nep50_warning()"
    assert "api:numpy._no_nep50_warning" in found(crash(error, "/job/train.py", code))
    assert "api:numpy._no_nep50_warning" not in found(crash(error, f"{SITE}/numpy/testing/utils.py", code))


def test_a_launchers_summary_that_was_cut_short_ends_at_a_heading():
    log = crash(f"ChildFailedError: \n{'=' * 60}\nrun.py FAILED") + "\n### Environment\n\n- datasets version: 2.14.6\n"
    assert read_text(log).stated == {"datasets": "2.14.6"}


def test_an_entry_for_training_scripts_does_not_answer_for_a_servers_line(found):
    error = "RuntimeError: expected scalar type Half but found BFloat16"
    assert found(crash(error, "/job/train.py"), "It crashes") == ["dtype-mismatch"]
    assert found(crash(error, f"{SITE}/sglang/srt/awq.py"), "It crashes") == []


def test_a_server_that_runs_out_of_memory_gets_its_own_settings(pipeline):
    error = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 20.00 MiB."
    [match] = pipeline.diagnose(read_text(crash(error, f"{SITE}/sglang/srt/model.py"), title="OOM"), "-").matches
    assert "--mem-fraction-static" in match.fixes[0].steps


@pytest.mark.parametrize(("stated", "words"), [("", "is probably too new"), ("trl==0.24.0", "is too new")])
def test_without_a_version_the_direction_is_a_guess(pipeline, stated, words):
    error = "ImportError: cannot import name 'DDPOTrainer' from 'trl'"
    log = crash(error, f"{SITE}/zorbkit/train.py", "from trl import DDPOTrainer")
    [match] = pipeline.diagnose(read_text(f"{stated}\n{log}"), "-").matches
    assert words in match.cause


@pytest.mark.parametrize(
    ("place", "is_mixed"), [(f"{SITE}/vllm/vllm_flash_attn/__init__.py", True), ("unknown location", False)]
)
def test_a_part_that_was_never_built_is_no_sign_of_mixed_files(found, place, is_mixed):
    error = f"ImportError: cannot import name 'flash_attn_varlen_func' from 'vllm.vllm_flash_attn' ({place})"
    log = crash(error, f"{SITE}/vllm/attention/flash.py", "from vllm.vllm_flash_attn import flash_attn_varlen_func")
    assert ("mixed:vllm" in found(log)) is is_mixed


@pytest.mark.parametrize(
    ("finding", "error", "code"),
    [
        ("name:never-defined", "NameError: name 'kernel_ext' is not defined", "kernel_ext.run()"),
        (
            "tensor:not-a-tensor",
            "TypeError: argmax(): argument 'input' (position 1) must be Tensor, not list",
            "best = torch.argmax(scores)",
        ),
        (
            "inputs:unused-in-generate",
            "ValueError: The following `model_kwargs` are not used by the model: ['skip_prompt']",
            "model.generate(**batch, skip_prompt=True)",
        ),
    ],
)
def test_an_error_with_no_frame_is_the_authors_only_if_they_show_the_line(found, finding, error, code):
    assert found(f"```\n{error}\n```", "It fails") == []
    assert found(f"```\n{code}\n```\n\n```\n{error}\n```", "It fails") == [finding]


def test_a_wrappers_prefix_is_known_from_the_unexpected_keys_alone(found):
    error = 'Error(s) in loading state_dict for Net:\n\tUnexpected key(s) in state_dict: "_orig_mod.head.weight".'
    assert found(crash(f"RuntimeError: {error}", "/job/train.py"), "It crashes") == ["checkpoint:prefixed"]


def test_token_type_ids_come_from_the_tokenizer_whoever_calls_generate(found):
    error = "ValueError: The following `model_kwargs` are not used by the model: ['token_type_ids']"
    assert found(error, "It fails") == ["inputs:unused-in-generate"]
    assert found(error.replace("token_type_ids", "images"), "It fails") == []


def test_a_reward_function_with_no_frame_needs_a_sign_of_trl(found):
    error = "TypeError: length_reward() missing 1 required positional argument: 'answer'"
    assert found(error, "GRPOTrainer fails") == ["call:reward-signature"]
    assert found(error, "My game agent fails") == []
    assert found(error, "Moving from trl to verl fails") == []
    assert found(error.replace("length_reward", "load_rows"), "GRPOTrainer fails") == []


def test_a_title_that_names_the_flag_which_ms_swift_left_over(found):
    body = "ms-swift==3.7.2\n```\nswift sft --enable_dft_loss true\n```"
    assert found(body, "ValueError remaining_argv enable_dft_loss") == ["keys:enable_dft_loss"]
    assert found(body, "ValueError remaining_argv when training") == []
