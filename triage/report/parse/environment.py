"""The Python, CUDA, GPUs and models that a report names."""

import re

from triage.report.clean.finder import Finder

_PYTHON = (
    re.compile(r"ython[ _]?version[`*]{0,2}\s{0,20}+[:=\uff1a]?[\s`*]{0,4}(?:python )?([23]\.\d{1,2}(?:\.\d{1,2})?)"),
    re.compile(r"[/\\]python(3\.\d{1,2}|3\d{1,2})t?[/\\]"),
    re.compile(r"python[ :=`*\uff1a]{0,40}+v?([23]\.\d{1,2}+(?:\.\d{1,2})?+)(?!\+| or )"),
)
_CUDA = (
    re.compile(r"(?:cuda used to build pytorch|cuda toolkit|version\.cuda) {0,20}+[:=] ?(\d{1,2}\.\d)"),
    re.compile(r"\+cu(\d{2,3})\b"),
    # Last, since nvidia-smi gives the driver's CUDA, and Unsloth's banner calls the card's capability CUDA.
    re.compile(r"cuda(?:[ _-]?(?:runtime|toolkit))?(?: version)?[ :=`*\uff1a-]{0,20}+v?(1\d\.\d)(?!\d)"),
)
_GPU_WORDS = "rtx gtx a10 a30 a40 a800 h100 h20 h800 b200 v100 p100 l4 t4 a5000 a6000 tesla nvidia mi2 mi3"
_GPU = re.compile(
    r"(?<![\w-])(?:(?i:(?P<series>[RG]TX) ?(?P<number>(?:PRO )?A?\d{4}(?: ?(?:Ti|Super|Ada))?))"
    r"|(?P<name>[AH][128]00|GH200|G?B200|[VP]100|H20|A10G?|A[456]000|A[34]0|L40S?|[TL]4|K80|P40|L20|MI[23]\d0X?))"
    r"(?![A-Za-z0-9])"
)
_MODEL = re.compile(
    r"(?:pretrained\(\s{0,20}[\"']|(?:model|model_name|name_or_path|model_id|pretrained)[\"']?"
    r"(?: ?[=:] ?| (?=\S{1,60}/))"
    r"[\"']?|huggingface\.co/(?!docs|api|datasets|spaces|blog|settings|models|join|papers))"
    r"([A-Za-z0-9][\w.-]{0,60}+/[\w.-]{1,90}+|(?<=[\"'])[a-z][\w.]{0,30}+(?:-[\w.]{1,30}+){1,6}+|(?<=[\"'])gpt2)"
)
_PUBLISHERS = """
    meta-llama/ mistralai/ qwen/ google/ microsoft/ facebook/ unsloth/ deepseek-ai/ thudm/ tiiuae/ bigscience/ baai/
    eleutherai/ openai/ stabilityai/ baichuan-inc/ llava-hf/ huggingfacetb/ huggingfaceh4/ thebloke/ internlm/ 01-ai/
"""
_HUB_ID = re.compile(rf"(?i)(?<![\w./-])(?:{'|'.join(_PUBLISHERS.split())})(?=[\w.]{{0,60}}[\d-])[\w.-]{{3,90}}+(?!/)")
_MOST = 8
_EXAMINED_CHARS = 100_000


def python_version(finder: Finder) -> str | None:
    version = _first(_PYTHON, finder.text(["python"]))
    return f"3.{version[1:]}" if version and "." not in version else version


def cuda_version(finder: Finder) -> str | None:
    version = _first(_CUDA, finder.text(["cuda", "+cu"]))
    return f"{version[:-1]}.{version[-1]}" if version and "." not in version else version


def gpu_names(finder: Finder) -> tuple[str, ...]:
    matches = _GPU.finditer(finder.text(_GPU_WORDS.split())[:_EXAMINED_CHARS])
    names = (match["name"] or f"{match['series'].upper()} {match['number']}" for match in matches)
    return tuple(dict.fromkeys(names))[:_MOST]


def model_names(finder: Finder) -> tuple[str, ...]:
    named = _MODEL.findall(
        finder.text(["model ", "model=", "model:", "model'", 'model"', "model_", "pretrained", ".co/"])[
            :_EXAMINED_CHARS
        ]
    )
    published = _HUB_ID.findall(finder.text(_PUBLISHERS.split())[:_EXAMINED_CHARS])
    names = (name.rstrip(".") for name in (*named, *published))
    return tuple(dict.fromkeys(name for name in names if not name.endswith((".py", ".json", ".pt", ".bin"))))[:_MOST]


def _first(patterns: tuple[re.Pattern[str], ...], text: str) -> str | None:
    matches = (pattern.search(text.lower()) for pattern in patterns)
    return next((match[1] for match in matches if match), None)
