"""Who is blamed for a line that is not the reporter's. The tracebacks are written by hand."""

import pytest

from triage.pipeline import Pipeline
from triage.report import read_text
from triage.settings import load_settings

LIB = "/env/lib/python3.11/site-packages/"
NEW_KEYWORD = "TypeError: ZorkForCausalLM.forward() got an unexpected keyword argument 'cache_position'"
TAKEN = "ValueError: '<class 'sglang.configs.Qwen2_5_VLConfig'>' is already used by a Transformers model."
SHAPES = "RuntimeError: The size of tensor a (3) must match the size of tensor b (4) at non-singleton dimension 1"


@pytest.fixture(scope="module")
def pipeline():
    return Pipeline(load_settings(verify=False, trackers=()))


@pytest.fixture
def in_an_issue(pipeline):
    return lambda text: [match.id for match in pipeline.diagnose(read_text(text, "It crashes"), "issue").matches]


@pytest.fixture
def explain(pipeline):
    def ids(path, code, error, title="", prose=""):
        log = f'{prose}\nTraceback (most recent call last):\n  File "{path}", line 9000, in step\n    {code}\n{error}'
        answer = pipeline.diagnose(read_text(log, title), "log")
        assert not [note for note in answer.notes if "bug in triage" in note]
        return [match.id for match in answer.matches]

    return ids


def test_shapes_are_explained_only_on_the_reporters_line_in_a_log(explain):
    assert explain("/home/a/train.py", "a + b", SHAPES) == ["shape:elementwise"]
    assert explain("/home/a/train.py", "a + b", SHAPES, "Training stops") == []
    for path in (f"{LIB}vllm/worker/run.py", "/src/LLaMA-Factory/src/llamafactory/a.py", "/c/torch_compile_cache/a.py"):
        assert explain(path, "a + b", SHAPES) == []


def test_a_slip_is_not_the_reporters_if_it_came_with_an_upgrade(explain):
    crash = ("/home/a/train.py", "load(path, path=path)", "TypeError: load() got multiple values for argument 'path'")
    assert explain(*crash, "It crashes") == ["call:repeated-argument"]
    assert explain(*crash, "It crashes", "This began after I updated.") == []


def test_a_missing_file_in_a_librarys_cache_is_no_wrong_path(explain):
    error = "FileNotFoundError: [Errno 2] No such file or directory: '{}'"
    assert explain(f"{LIB}triton/cache.py", "open(path)", error.format("/data/a.json")) == ["path:not-found"]
    assert explain(f"{LIB}triton/cache.py", "open(path)", error.format("/home/a/.triton/cache/a.json")) == []


@pytest.mark.parametrize(
    ("module", "code", "error", "expected"),
    [
        (
            "unsloth/save.py",
            "use(names)",
            "UnboundLocalError: local variable 'names' referenced before assignment",
            "bug",
        ),
        ("vllm/a.py", "self.zork.go()", "AttributeError: 'LLMEngine' object has no attribute 'zork'", "bug"),
        (
            "vllm/a.py",
            "config.hidden_size",
            "AttributeError: 'ZorkConfig' object has no attribute 'hidden_size'",
            "config",
        ),
        ("sglang/a.py", "zork(a, b)", "TypeError: zork() takes 1 positional argument but 2 were given", "call"),
        ("sglang/a.py", "zork(**given)", "TypeError: zork() got an unexpected keyword argument 'a'", ""),
        ("vllm/a.py", "self.rows.zork()", "AttributeError: 'NoneType' object has no attribute 'zork'", ""),
        ("datasets/a.py", "zork(a, b)", "TypeError: zork() takes 1 positional argument but 2 were given", ""),
    ],
)
def test_a_librarys_own_line(explain, module, code, error, expected):
    found = [name for name in explain(LIB + module, code, error) if name.startswith("library:")]
    assert found == [f"library:{expected}:{module.partition('/')[0]}"] * bool(expected)


@pytest.mark.parametrize(
    ("path", "code", "error", "expected"),
    [
        (f"{LIB}transformers/generation/utils.py", "outputs = self(", NEW_KEYWORD, ["forward:cache_position"]),
        (f"{LIB}transformers/generation/utils.py", "outputs = self(", NEW_KEYWORD.replace("cache_", "zork_"), []),
        (
            "/src/vllm/vllm/ops.py",
            "import vllm._C",
            "ModuleNotFoundError: No module named 'vllm._C'",
            ["compiled:unbuilt:vllm"],
        ),
        (
            f"{LIB}unsloth/save.py",
            "raise RuntimeError(",
            "RuntimeError: Unsloth: 3 is not 4. Please file a bug report!",
            ["unsloth:bug"],
        ),
        (f"{LIB}sglang/a.py", "AutoImageProcessor.register(", TAKEN, ["model:taken:qwen2_5_vl"]),
    ],
)
def test_code_written_for_another_release_or_build(explain, path, code, error, expected):
    assert [name for name in explain(path, code, error) if not name.startswith("call:")] == expected


def test_issues_without_frames(in_an_issue):
    undefined = "It fails: NameError: name 'PeftModel' is not defined\n```\n{}\n```"
    assert in_an_issue(undefined.format("model = PeftModel(base)")) == ["name:not-imported"]
    assert in_an_issue(undefined.format("trainer = SFTTrainer(base)")) == []
    assert in_an_issue("ImportError: No module named swift.llm") == ["python:2"]
    assert in_an_issue("ImportError: cannot import name 'zork_it' from 'timm.layers'") == ["api:timm.layers.zork_it"]


def test_a_release_that_the_report_does_not_place_in_the_index(in_an_issue):
    missing = "ImportError: cannot import name 'DDIMScheduler' from 'diffusers' ({})"
    assert in_an_issue(missing.format(f"{LIB}diffusers/__init__.py")) == ["api:diffusers.DDIMScheduler"]
    assert "api:diffusers.DDIMScheduler" not in in_an_issue(missing.format("unknown location"))


def test_a_dataclass_field_is_never_merely_unset(in_an_issue):
    error = "AttributeError: 'TrainingArguments' object has no attribute 'dataloader_persistent_workers'"
    assert in_an_issue(error) == ["api:transformers.TrainingArguments.dataloader_persistent_workers"]


def test_another_projects_wording_or_backend_is_not_blamed_on_vllms_release(explain):
    refusal = "ValueError: Model architectures ['Glm4ForCausalLM'] are not supported for now."
    assert explain(f"{LIB}vllm/registry.py", "raise ValueError(", refusal) == ["choice:vllm"]
    assert "choice:vllm" not in explain(f"{LIB}sglang/registry.py", "raise ValueError(", refusal)
    operator = "AttributeError: '_OpNamespace' '_C' object has no attribute 'zork'"
    assert explain(f"{LIB}vllm/gpu_worker.py", "run()", operator) == ["compiled:vllm"]
    assert explain(f"{LIB}vllm/cpu_worker.py", "run()", operator) == []


def test_a_trainers_own_list_of_architectures_is_not_vllms(in_an_issue):
    refusal = "vllm==0.7.3\nValueError: Model architectures ['Glm4ForCausalLM'] are not supported for now."
    assert in_an_issue(refusal) == ["choice:vllm"]
    assert in_an_issue(f"{refusal} Supported architectures: ['LlamaForCausalLM', 'Qwen2ForCausalLM']") == []


def test_a_framework_that_unpacks_its_own_functions_none_has_a_bug(explain):
    path, error = f"{LIB}unsloth/models/loader.py", "TypeError: cannot unpack non-iterable NoneType object"
    assert explain(path, "model, tokenizer = patch_tokenizer(model, tokenizer)", error) == ["library:bug:unsloth"]
    assert explain(path, "model, tokenizer = your_loader(name)", error) == []


@pytest.mark.parametrize(("code", "is_named"), [("step(batch)", False), ("step(batch, **options)", True)])
def test_a_library_is_said_to_pass_a_keyword_only_if_its_line_can(pipeline, code, is_named):
    error = "TypeError: process_vision_info() got an unexpected keyword argument 'image_patch_size'"
    frame = f'  File "{LIB}transformers/trainer.py", line 9000, in train\n    {code}'
    [match] = pipeline.diagnose(read_text(f"Traceback (most recent call last):\n{frame}\n{error}"), "log").matches
    assert ("transformers asks" in match.cause) == is_named
