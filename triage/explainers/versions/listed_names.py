"""A name that a library added or removed in a known release, where the index lacks that library or those years."""

from collections.abc import Iterator
from typing import NamedTuple

from triage.answer import Finding
from triage.explainers.case import Case
from triage.explainers.versions.boundary import crossed
from triage.releases.api import causes
from triage.releases.askers import callers_of
from triage.report import Error
from triage.report.parse import python_errors


class Names(NamedTuple):
    package: str
    version: str
    names: str
    """Written as `triage when` takes them, with `a,b` for several endings. `*` is any class or function, and counts
    only in a report that mentions the package."""
    edit: str = ""
    added: bool = False


_FLASH = "flash_attn.flash_attn_interface.flash_attn_"
CHANGES = (
    Names("gradio", "4.0", "gradio.Box", "Use `gr.Group` for `gr.Box`"),
    Names("gradio", "4.0", "gradio.Variable", "Use `gr.State` for `gr.Variable`"),
    Names("gradio", "4.0", "gradio.inputs,outputs", "Take the components from gradio itself, as in `gr.Textbox`"),
    Names(
        "gradio",
        "4.0",
        "Chatbot.style Textbox.style Button.style Gallery.style Row.style *.style",
        "Delete `.style(...)`, and give its arguments to the component's constructor",
    ),
    Names("gradio", "4.0", "launch(enable_queue=)", "Delete `enable_queue`: the queue is always on"),
    Names("gradio", "4.0", "Image(tool=) Image(source=) Image(shape=) *(tool=) *(source=) *(shape=)"),
    Names("gradio", "5.0", "queue(concurrency_count=)", "Use `default_concurrency_limit` for `concurrency_count`"),
    Names("gradio", "5.0", "ChatInterface(retry_btn=) ChatInterface(undo_btn=) ChatInterface(clear_btn=)"),
    Names("gradio", "6.0", "Chatbot(show_copy_button=) Chatbot(bubble_full_width=)"),
    Names(
        "flash-attn",
        "2.0",
        f"{_FLASH}unpadded_func {_FLASH}unpadded_qkvpacked_func {_FLASH}unpadded_kvpacked_func",
        "Write `varlen` for `unpadded` in the function's name",
    ),
    Names("flash-attn", "2.0", f"{_FLASH}varlen_func {_FLASH}varlen_qkvpacked_func", added=True),
    Names("flash-attn", "2.0", "flash_attn.flash_attn_varlen_func,flash_attn_varlen_qkvpacked_func", added=True),
    Names(
        "mmcv",
        "2.0",
        "mmcv.runner,parallel,Config,ConfigDict,DictAction "
        "mmcv.utils.Config,Registry,print_log,build_from_cfg,get_logger",
        "Move the code to mmengine, which took these parts over",
    ),
    Names("setuptools", "70", "pkg_resources.packaging", "Write `import packaging.version` in its place"),
    Names("setuptools", "82", "pkg_resources", "Use `importlib.metadata` in its place"),
    Names("pillow", "10", "PIL.Image.ANTIALIAS", "Use `Image.LANCZOS`, which is the same filter"),
    Names("pillow", "10", "PIL.Image.LINEAR,CUBIC", "Use `Image.BILINEAR` or `Image.BICUBIC`"),
    Names("pillow", "10", "FreeTypeFont.getsize ImageFont.getsize ImageDraw.textsize", "Use `getbbox` or `textbbox`"),
    Names("pillow", "9.1", "PIL.Image.Resampling", added=True),
    Names("numpy", "1.24", "numpy.float,int,object,str,complex", "Use Python's own type: `float` for `np.float`"),
    Names("pyarrow", "21", "pyarrow.PyExtensionType", "Upgrade datasets, whose old releases use it"),
    Names(
        "pytorch-lightning",
        "2.0",
        "Trainer(gpus=) Trainer(tpu_cores=) Trainer(auto_select_gpus=) *(gpus=)",
        "Pass `accelerator` and `devices` in its place",
    ),
    Names(
        "pytorch-lightning",
        "2.0",
        "Trainer.add_argparse_args,from_argparse_args Trainer(auto_lr_find=) Trainer(auto_scale_batch_size=) "
        "Trainer(amp_level=) Trainer(amp_backend=) Trainer(replace_sampler_ddp=)",
    ),
    Names("httpx", "0.28", "Client(proxies=) AsyncClient(proxies=)", "Upgrade the client that passes it, often openai"),
    Names("openai", "1.0", "openai.error,embeddings_utils,InvalidRequestError", "Move the code to `openai.OpenAI()`"),
    Names("openai", "1.0", "openai.OpenAI,AsyncOpenAI,AzureOpenAI", added=True),
    Names("scipy", "1.13", "scipy.linalg.triu,tril", "Use `numpy.triu` and `numpy.tril`"),
    Names(
        "scipy", "1.14", "scipy.integrate.simps,trapz,cumtrapz", "Use `simpson`, `trapezoid`, `cumulative_trapezoid`"
    ),
    Names("moviepy", "2.0", "moviepy.editor", "Import from `moviepy` itself"),
    Names(
        "flagembedding",
        "1.3",
        "FlagEmbedding.baai_general_embedding,BGE_M3",
        "Use the scripts that moved to `FlagEmbedding.finetune`, which take other arguments",
    ),
    Names("yapf", "0.40.2", "FormatCode(verify=)", "Delete `verify=True` from the call"),
    Names("matplotlib", "3.10", "FigureCanvasAgg.tostring_rgb", "Use `buffer_rgba`, which has four channels"),
    Names("protobuf", "3.20", "google.protobuf.internal.builder", added=True),
    Names("protobuf", "5.27", "google.protobuf.runtime_version", added=True),
    Names("urllib3", "2.0", "urllib3.util.ssl_.DEFAULT_CIPHERS", "Upgrade the package that imports it, often boto3"),
    Names("markupsafe", "2.1", "markupsafe.soft_unicode", "Upgrade Jinja2 to 3.0 or later"),
    Names("typing-extensions", "4.5", "typing_extensions.deprecated", added=True),
    Names("typing-extensions", "4.6", "typing_extensions.TypeAliasType", added=True),
    Names("typing-extensions", "4.10", "typing_extensions.TypeIs", added=True),
    Names("typing-extensions", "4.13", "typing_extensions.NoExtraItems", added=True),
    Names("typing-extensions", "4.14", "typing_extensions.Sentinel", added=True),
    Names("pydantic", "2.0", "FieldInfo.required", "Use `is_required()`"),
    Names("torchtext", "0.12", "torchtext.legacy"),
    Names("torchdata", "0.10", "torchdata.datapipes"),
    Names("tensorflow", "2.0", "tensorflow.contrib"),
    Names(
        "tensorflow",
        "2.0",
        "tensorflow.placeholder,Session,ConfigProto,get_variable,variable_scope,set_random_seed,gfile,flags,app",
        "Write `import tensorflow.compat.v1 as tf`, then call `tf.disable_v2_behavior()`",
    ),
    Names("torch", "2.1", "scaled_dot_product_attention(scale=)", added=True),
    Names("torch", "2.5", "scaled_dot_product_attention(enable_gqa=)", added=True),
)


def explain(case: Case) -> Iterator[Finding]:
    for error in causes(case.failure.errors):
        spellings = _spellings(error)
        for change in CHANGES if spellings else ():
            name = next((name for name in spellings if name in _expanded(change.names)), "")
            if name and (name[0] != "*" or change.package.rpartition("-")[2] in case.report.text.lower()):
                yield from filter(None, [_finding(change, name.removeprefix("*"), error, case)])
                return


def _spellings(error: Error) -> list[str]:
    """Before Python 3.10 a message names no class, and only then does any constructor fit."""
    message = error.message
    if (module := python_errors.no_module(message)) and not module.not_a_package:
        return [module.module]
    if (imported := python_errors.no_import(message)) and not imported.circular:
        return [] if imported.location == "unknown location" else [f"{imported.module}.{imported.name}"]
    if (attribute := python_errors.no_attribute(message)) and not attribute.circular:
        is_class = attribute.kind != "module" and attribute.owner[0].isupper() and attribute.owner != "NoneType"
        return [f"{attribute.owner}.{attribute.name}", *[f"*.{attribute.name}"] * is_class]
    if call := python_errors.unexpected_keyword(message):
        callee = [part for part in call.callee.split(".") if part.strip("_") != "init"]
        return [f"{callee[-1] if callee else '*'}({call.keyword}=)"]
    return []


def _expanded(names: str) -> Iterator[str]:
    for name in names.split():
        start, dot, endings = name.rpartition(".")
        yield from (start + dot + ending for ending in endings.split(","))


def _finding(change: Names, name: str, error: Error, case: Case) -> Finding | None:
    asker = next((frame.package for frame in callers_of(error) if frame.package != change.package), None)
    what = f"the argument `{name[1:-2]}`" if name[0] == "(" else f"`{name}`"
    cause = f"{change.package} {change.version} {'added' if change.added else 'removed'} {what}."
    if name == "pkg_resources":
        cause += " A new environment on Python 3.12 or later has no setuptools at all."
    return crossed(
        case, name, change.package, change.version, cause, too_old=change.added, edit=change.edit, asker=asker
    )
