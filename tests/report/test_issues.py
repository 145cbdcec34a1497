import pytest

from triage.report import read_text

FRAME = '  File "/e/site-packages/transformers/trainer.py", line 9, in load\n'


def test_the_title_completes_a_cut_traceback():
    text = f"Traceback (most recent call last):\n{FRAME}    torch.load(path)\n"
    failure = read_text(text, title="Can't get attribute 'Config' on resume").failure
    assert failure.message.startswith("Can't get attribute 'Config'") and len(failure.frames) == 1


def test_the_last_raise_line_gives_the_message():
    failure = read_text(f'```\n{FRAME}    raise ValueError(f"No checkpoint\'s at {{path}}")\n```').failure
    assert (failure.type, failure.message) == ("ValueError", "No checkpoint's at {path}")


@pytest.mark.parametrize(
    ("title", "kind", "message"),
    [
        ("Trainer: got unexpected keyword tokenizer", "TypeError", "got unexpected keyword tokenizer"),
        ("getting `has no attribute 'step'` error", "", "has no attribute 'step'"),
        ("Assertion `srcIndex < size` failed", "", "Assertion `srcIndex < size` failed"),
    ],
)
def test_an_error_only_in_the_title(title, kind, message):
    failure = read_text("Please help.", title=title).failure
    assert (failure.type, failure.message) == (kind, message)


@pytest.mark.parametrize(
    ("path", "package"),
    [("/w/ms-swift-main/swift/llm/a.py", "ms-swift"), ("/w/python/sglang/a.py", "sglang"), ("/w/swift/a.py", None)],
)
def test_a_frameworks_checkout(path, package):
    assert read_text(f'  File "{path}", line 1, in f\n    g()\nKeyError: 1').failure.frames[0].package == package


def test_a_forms_placeholder_is_no_crash():
    text = '```\nTraceback (most recent call last):\n  File "example.py", line 42, in <module>\n    ...\n```'
    assert read_text(text, title="Where is the script?").failure is None


def test_a_request_for_a_better_message_is_no_crash():
    text = "### Feature request\nIt says `OSError: no file named model.bin`.\n"
    assert read_text(text, title="A clearer error for adapters").failure is None
    assert read_text(text, title="Support adapters").failure.type == "OSError"


def test_only_a_real_screenshot_counts():
    assert "text" not in read_text("Describe it, ideally with screenshots.\nKeyError: 'a'").missing
    assert "text" in read_text("KeyError: 'a'\n![image](https://example.com/a.png)").missing


@pytest.mark.parametrize(
    ("text", "stated"),
    [
        ("```\n# !pip install trl==0.19.1\n#peft==0.1.0\n!pip install vllm==0.9.2\n```", {"vllm": "0.9.2"}),
        ('pin = "vllm==0.9.2" if old else "vllm==0.10.2"', {}),
        ("sglang\t     : 0.5.6.post1\nray\t     : 2.52.1", {"sglang": "0.5.6.post1", "ray": "2.52.1"}),
        ("-----Pip Info-----\nVersion   : 25.3\n-----verl Info-----\nVersion   : 0.7.0.dev", {"verl": "0.7.0.dev"}),
        ("I use swift 3.3.0 and unsloth zoo 2025.9.4", {"ms-swift": "3.3.0", "unsloth-zoo": "2025.9.4"}),
        ("ms-swift-3.10.3", {"ms-swift": "3.10.3"}),
        ("swift3.10版本, transformers版本是`4.52.4`", {"ms-swift": "3.10", "transformers": "4.52.4"}),
        ("My trl package version is 0.4.1", {"trl": "0.4.1"}),
        ("[INFO:swift] swift.__version__: 3.4.1", {"ms-swift": "3.4.1"}),
        ("- `llamafactory` version: 0.9.3.dev0", {"llamafactory": "0.9.3.dev0"}),
        ("Welcome to LLaMA Factory, version 0.9.2", {"llamafactory": "0.9.2"}),
        ("INFO 03-01 10:00:00 [api_server.py:9] vLLM API server version 0.8.5", {"vllm": "0.8.5"}),
        (
            "sentence transformers 3.0.1, qwen-vl-utils 0.0.8",
            {"sentence-transformers": "3.0.1", "qwen-vl-utils": "0.0.8"},
        ),
    ],
)
def test_versions_of_frameworks(text, stated):
    assert read_text(text).stated == stated


FRAMEWORKS = """unsloth unsloth_zoo llamafactory ms_swift axolotl verl vllm sglang deepspeed bitsandbytes triton torchao
torchvision sentence-transformers diffusers timm lightning liger_kernel evaluate tokenizers safetensors
qwen_vl_utils numpy"""


@pytest.mark.parametrize("form", ["{}==1.2.3", "{}   1.2.3", "I run {} 1.2.3 here", "- {} version: 1.2.3", "{}: 1.2.3"])
def test_every_framework_is_read_in_every_form(form):
    for name in FRAMEWORKS.split():
        assert read_text(form.format(name)).stated == {name.replace("_", "-"): "1.2.3"}


def test_a_title_is_kept_and_its_heading_mark_is_no_part_of_the_message():
    report = read_text("# Expected a string, got None\n\nTraining stops with this error.")
    assert (report.title, report.failure.message) == ("Expected a string, got None",) * 2
    assert read_text("it broke", "A title").title == "A title"
    assert read_text("KeyError: 'a'").title == ""


@pytest.mark.parametrize("separator", ["\\", ""])
def test_an_escaped_dunder_in_a_windows_path(separator):
    path = rf"C:\env\Lib\site-packages\trl{separator}\_\_init\_\_.py"
    log = f'Traceback (most recent call last):\n  File "{path}", line 3, in \\_\\_getattr\\_\\_\n    go()\nKeyError: 1'
    frame = read_text(log).failure.frames[0]
    assert (frame.module, frame.function) == ("trl/__init__.py", "__getattr__")


def test_colabs_count_of_folded_frames_may_run_into_a_location():
    log = "KeyError   Traceback (most recent call last)\n3 frames/tmp/a.py in go()\n----> 2 rows[1]\n\nKeyError: 1"
    assert [(frame.path, frame.code) for frame in read_text(log).failure.frames] == [("/tmp/a.py", "rows[1]")]


def test_a_version_that_cured_it_is_not_the_one_that_crashed():
    assert read_text("I have peft 0.7.0, and pinning trl==0.19.0 fixed it. If I update timm to 1.0.3, no.").stated == {
        "peft": "0.7.0"
    }
    assert read_text("训练报错-trl版本0.7.1").stated == {"trl": "0.7.1"}


def test_the_second_line_of_a_warning_is_no_crash():
    log = "I get an error:\na.py:8: RuntimeWarning: Failed to read commit hash:\nNo module named 'vllm._version'"
    assert read_text(log).failure is None
