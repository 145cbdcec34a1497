"""The Python, CUDA, GPUs and models that a report names."""

import re

_PYTHON = (
    re.compile(
        r"(?i)python[ _]?version[`*]{0,2}\s{0,20}[:=\uff1a]?[\s`*]{0,4}(?:python )?([23]\.\d{1,2}(?:\.\d{1,2})?)"
    ),
    re.compile(r"[/\\][Pp]ython(3\.\d{1,2}|3\d{1,2})t?[/\\]"),
    re.compile(r"(?i)python[\s:=`*\uff1a]{0,40}v?([23]\.\d{1,2}(?:\.\d{1,2})?)(?!\d|\+| or )"),
)
_CUDA = (
    re.compile(r"(?:CUDA used to build PyTorch|CUDA Toolkit|torch\.version\.cuda)\s{0,20}[:=] ?(\d{1,2}\.\d)"),
    re.compile(r"\+cu(\d{2,3})\b"),
    # Unsloth's banner calls the card's compute capability CUDA, which is never above 9 without a toolkit beside it.
    re.compile(r"(?i)cuda(?:[ _-]?(?:runtime|toolkit))?(?: version)?[\s:=`*\uff1a-]{0,20}v?(1\d\.\d)(?!\d)"),
)
_GPU = re.compile(
    r"(?<![\w-])(?:(?i:[RG]TX) ?(?:PRO )?A?\d{4}(?: ?(?i:Ti|Super|Ada))?|[AH][128]00|GH200|G?B200"
    r"|[VP]100|H20|A10G?|A[456]000"
    r"|A[34]0|L40S?|(?:Tesla|NVIDIA) (?:[TL]4|K80|P40|L20)|T4|MI[23]\d0X?|[345]0[6-9]0(?: ?Ti)?(?= ?"
    r"(?:GPU|card|显卡)))(?![A-Za-z0-9])"
)
_MODEL = re.compile(
    r"(?:from_pretrained\(\s{0,20}[\"']|(?:model_name_or_path|model_name|model_id|base_model|pretrained|model)"
    r"[\"']?(?: ?[=:] ?| (?=\S{1,60}/))[\"']?|huggingface\.co/(?!docs|api|datasets|spaces|blog"
    r"|settings|models|join|papers))"
    r"(?P<named>[A-Za-z0-9][\w.-]{0,60}+/[\w.-]{1,90}+|(?<=[\"'])[a-z][\w.]{0,30}+(?:-[\w.]{1,30}+)++|(?<=[\"'])gpt2)"
)
_HUB_ID = re.compile(
    r"(?<![\w./-])(?:meta-llama|mistralai|[Qq]wen|google|microsoft|facebook|unsloth|deepseek-ai|THUDM|tiiuae|bigscience"
    r"|EleutherAI|openai|stabilityai|baichuan-inc|llava-hf|HuggingFaceTB|HuggingFaceH4|TheBloke|internlm|BAAI|01-ai)"
    r"/(?=[\w.-]{0,60}[\d-])[\w.-]{3,90}+(?!/)"
)
_MOST = 8


def python_version(text: str) -> str | None:
    version = _first(_PYTHON, text)
    return f"3.{version[1:]}" if version and "." not in version else version


def cuda_version(text: str) -> str | None:
    version = _first(_CUDA, text)
    return f"{version[:-1]}.{version[-1]}" if version and "." not in version else version


def gpu_names(text: str) -> tuple[str, ...]:
    names = (re.sub(r"^(?i:([rg]tx)) ?", lambda match: f"{match[1].upper()} ", name) for name in _GPU.findall(text))
    return tuple(dict.fromkeys(re.sub("^(?:Tesla|NVIDIA) ", "", name) for name in names))[:_MOST]


def model_names(text: str) -> tuple[str, ...]:
    names = (name.rstrip(".") for name in (*_MODEL.findall(text), *_HUB_ID.findall(text)))
    return tuple(dict.fromkeys(name for name in names if not name.endswith((".py", ".json", ".pt", ".bin"))))[:_MOST]


def _first(patterns: tuple[re.Pattern[str], ...], text: str) -> str | None:
    matches = (pattern.search(text) for pattern in patterns)
    return next((match[1] for match in matches if match), None)
