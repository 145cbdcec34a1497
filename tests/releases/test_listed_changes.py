"""Mismatches that a table or the error's wording decides, and look-alikes that must stay silent."""

import pytest

from tests.releases.test_shapes import SITE, answer, crash, own, said

LLAMA = f"{SITE}/transformers/models/llama/modeling_llama.py"
THREE = "hidden, weights, cache = self.self_attn("
NO_TORCH = "ERROR: Could not find a version that satisfies the requirement torch=={} (from versions: 2.2.0, 2.2.1)"
STATE = "RuntimeError: Error(s) in loading state_dict for Net:\n\tUnexpected key(s) in state_dict: {}. "
NO_REMOTE = "ModuleNotFoundError: No module named 'transformers_modules.{}'"
TOO_MANY = "IndexError: too many indices for tensor of dimension 2"
NOT_A_TUPLE = 'TypeError: can only concatenate tuple (not "Tensor") to tuple'
AS_TEXT = "TypeError: empty() received an invalid combination of arguments - got (tuple, dtype=str, device=NoneType)"
LONGER = "ValueError: zip() argument 2 is longer than argument 1"
ARCHITECTURES = (
    "ValueError: Model architectures ['Qwen3ForCausalLM'] are not supported for now. "
    "Supported architectures: dict_keys(['OPTForCausalLM'])"
)


def lacks(owner, name):
    return f"AttributeError: '{owner}' object has no attribute '{name}'"


def issue(body):
    return f"# Training does not start\n\nIt ends with this error:\n```\n{body}\n```\n"


CASES = {
    "a removed name": ("AttributeError: module 'gradio' has no attribute 'Box'", "changed:", "gradio<4.0"),
    "an added name": (
        f"ImportError: cannot import name 'OpenAI' from 'openai' ({SITE}/openai/__init__.py)",
        "changed:",
        "openai>=1.0",
    ),
    "a keyword with no class, and its package named": (
        "pytorch_lightning fails\nTypeError: __init__() got an unexpected keyword argument 'gpus'",
        "changed:",
        "pytorch-lightning<2.0",
    ),
    "an error that a launcher logs as a warning": (
        "01/02 03:04:05 - mmengine - WARNING - WARNING: command error: 'No module named 'mmcv.runner''!",
        "changed:",
        "mmcv<2.0",
    ),
    "a copied layer": (
        crash("ValueError: not enough values to unpack (expected 3, got 2)", ("layers.py", "forward", THREE)),
        "changed:",
        "transformers==4.47.1",
    ),
    "a patch for a newer release": (
        crash("ValueError: not enough values to unpack (expected 3, got 2)", (LLAMA, "forward", THREE)),
        "changed:",
        "transformers==4.48.0",
    ),
    "an empty cache": (
        own("seen = past_key_values[0][0].shape[2]", "AttributeError: 'NoneType' object has no attribute 'shape'"),
        "changed:",
        "get_seq_length",
    ),
    "a config that transformers now has": (
        "AttributeError: 'LlavaConfig' object has no attribute 'rope_theta'",
        "changed:",
        "transformers==4.35.2",
    ),
    "a class named after its base": (
        "AttributeError: 'AcmeLlamaModel' object has no attribute '_prepare_decoder_attention_mask'",
        "api:transformers.LlamaModel",
        "transformers==4.34.1",
    ),
    "a class that only its member places": (
        "vllm==0.5.3\nTypeError: AsyncEngineArgs.__init__() got an unexpected keyword argument 'limit_mm_per_prompt'",
        "api:vllm",
        "vllm==0.5.5",
    ),
    "an attribute that Trainer dropped": (
        "transformers fails\nAttributeError: 'AcmeTrainer' object has no attribute 'sharded_ddp'",
        "api:",
        "transformers==4.34.1",
    ),
    "a method that the base class gained": (
        "TypeError: AcmePreTrainedModel._set_gradient_checkpointing() got an unexpected keyword argument 'enable'",
        "override:",
        "transformers==4.34.1",
    ),
    "a member that came with its class": (
        "AttributeError: 'Qwen2_5_VLModel' object has no attribute 'embed_tokens'",
        "api:",
        "Pin transformers to 4.51.3",
    ),
    "an import with no module": (
        "ImportError: cannot import name 'Qwen2VLForConditionalGeneration'",
        "api:",
        "transformers==4.45.0",
    ),
    "a module with look-alike siblings": (
        "ModuleNotFoundError: No module named 'torchvision.transforms.functional_tensor'",
        "api:",
        "transforms._functional_tensor",
    ),
    "a check that starts with the installed version": (
        "AssertionError: MMCV==2.2.0 is used but incompatible. Please install mmcv>=2.0.0rc4, <2.2.0.",
        "version-check:",
        "<2.2.0`, and you have `2.2.0`",
    ),
    "a tokenizer's capitals": (
        "ValueError: Tokenizer class LLaMATokenizer does not exist or is not currently imported.",
        "model:",
        "`LlamaTokenizer`",
    ),
    "a dot in the model's name": (NO_REMOTE.format("Acme-V-2"), "remote:dotted-name", "no dot"),
    "a slash on Windows": (NO_REMOTE.format("models/acme"), "remote:separator", "backslashes"),
    "a file that was not copied": (NO_REMOTE.format("acme.modeling_acme"), "remote:incomplete", "modeling_acme.py"),
    "a package of a checkout": (issue("ModuleNotFoundError: No module named 'llava'"), "checkout:", "liu/LLaVA"),
    "another fork": (issue("ModuleNotFoundError: No module named 'llava.acme'"), "checkout:other", "llava.__path__"),
    "an unbuilt extension": ("ModuleNotFoundError: No module named 'amp_C'", "compiled:unbuilt", "apex"),
    "a project and an unlisted library": (
        issue(f"ImportError: cannot import name 'Shard' from 'acme.io' ({SITE}/acme/io.py)"),
        "incompatible:project",
        "Pin `acme`",
    ),
    "a system library": (
        "ImportError: libgthread-2.0.so.0: cannot open shared object file: No such file or directory",
        "system:",
        "libglib2.0-0",
    ),
    "a torch older than this Python": (NO_TORCH.format("1.13.1"), "install:python-too-new", "start at 2.2.0"),
    "a CUDA suffix": (NO_TORCH.format("2.2.0+cu118"), "install:torch-index", "--extra-index-url"),
    "conda's list": ("ERROR: Invalid requirement: 'zlib=1.2.13=h5eee18b_0'", "install:conda-file", "conda"),
    "an override with no class": (
        "TypeError: _get_train_sampler() takes 1 positional argument but 2 were given",
        "override:",
        "`train_dataset=None`",
    ),
    "a call of Trainer's method with no class": (
        "TypeError: _maybe_log_save_evaluate() missing 1 required positional argument: 'start_time'",
        "signature:",
        "transformers==4.46",
    ),
    "a function of an unnamed package": (
        "TypeError: process_vision_info() got an unexpected keyword argument 'return_video_kwargs'",
        "api:qwen_vl_utils",
        "Upgrade qwen-vl-utils",
    ),
    "a patch of a missing name": (
        "AttributeError: <class 'transformers.trainer.Trainer'> does not have the attribute 'get_batch_samples'",
        "api:",
        "transformers==4.46",
    ),
    "a setting that left the config": (
        "TypeError: Qwen2VLForConditionalGeneration.__init__() got an unexpected keyword argument 'use_cache'",
        "api:",
        "transformers==4.51.3",
    ),
    "a saved buffer": (STATE.format('"bert.embeddings.position_ids"'), "changed:", "transformers==4.30.2"),
    "a module of transformers 3": (
        "ModuleNotFoundError: No module named 'transformers.modeling_bert'",
        "api:",
        "transformers.models.bert.modeling_bert",
    ),
    "a hidden import with no frames": (
        "NameError: name 'LlavaAcmeForCausalLM' is not defined",
        "import:swallowed",
        "llava/model/__init__.py",
    ),
    "a folder that hides a library": (
        "ImportError: cannot import name 'load_dataset' from 'datasets' (/srv/app/datasets/__init__.py)",
        "same-name:",
        "rename that folder",
    ),
    "a library that hides a folder": (
        issue("ModuleNotFoundError: No module named 'datasets.coco'"),
        "same-name:",
        "datasets/__init__.py",
    ),
    "another toolkit": (
        "RuntimeError: The detected CUDA version (12.1) mismatches the version that was used to compile PyTorch (11.7)",
        "compiled:toolkit",
        "CUDA 11.7 toolkit",
    ),
    "a module of Unix": ("ModuleNotFoundError: No module named 'fcntl'", "system:windows", "WSL"),
    "a Python built by hand": ("ModuleNotFoundError: No module named '_lzma'", "system:", "liblzma-dev"),
    "a checkout's top folder": (
        "ImportError: cannot import name 'SamplingParams' from 'vllm' (unknown location)",
        "same-name:vllm",
        "no `vllm` in it",
    ),
    "an error retold after `raise`": (
        "It stops and will raise AttributeError: module 'gradio' has no attribute 'Variable'",
        "changed:",
        "`gr.State`",
    ),
    "a constructor that only the prose names": (
        "I pass it to my SFTConfig.\nTypeError: __init__() got an unexpected keyword argument 'assistant_only_loss'",
        "api:trl.SFTConfig",
        "Upgrade trl",
    ),
    "flash-attn 1's extension": ("ModuleNotFoundError: No module named 'flash_attn_cuda'", "compiled:", "flash-attn<2"),
    "no wheel": ("ERROR: Failed building wheel for tokenizers", "install:no-wheel", "newer transformers"),
    "a hook that indexes a layer's output": (
        crash(TOO_MANY, ("steer.py", "hook", "output[0][:, -1, :] += vector")),
        "changed:transformers:layer-outputs",
        "transformers==4.53.3",
    ),
    "a hook that builds a tuple": (
        crash(NOT_A_TUPLE, ("steer.py", "hook", "return (hidden,) + output[1:]")),
        "changed:transformers:layer-outputs",
        "only if it is a tuple",
    ),
    "a dtype as text": (AS_TEXT, "changed:transformers:dtype-as-text", "transformers==4.50.0"),
    "rows in GRPO's loss": (
        own('ids = inputs["prompt_ids"]', "TypeError: list indices must be integers or slices, not str"),
        "changed:trl",
        "trl>=0.15",
    ),
    "two Adafactors": (
        "KeyError: 'Adafactor is already registered in optimizer at torch.optim'",
        "changed:",
        "mmengine>=0.10.6",
    ),
    "a dropped group": (f"LoRA with DeepSpeed\n{LONGER}", "changed:torch", "empty groups"),
    "a subclass that skips a new attribute": (
        crash(lacks("AcmeLlamaModel", "rotary_emb"), (LLAMA, "forward", "both = self.rotary_emb(hidden, ids)")),
        "changed:transformers:subclass",
        "transformers==4.42.4",
    ),
    "a subclass that reads a removed attribute": (
        own("heads = self.num_heads", lacks("LlamaSparseAttention", "num_heads")),
        "changed:transformers:subclass",
        "transformers==4.47.1",
    ),
    "a field of bitsandbytes' state": (
        lacks("MatmulLtState", "memory_efficient_backward"),
        "api:bitsandbytes",
        "0.44.1",
    ),
    "vLLM's class of the same name": (
        "With vllm:\n" + lacks("LlamaForCausalLM", "supported_lora_modules"),
        "api:vllm.",
        "0.7.3",
    ),
    "a build step with no frames": (
        "Getting requirements to build wheel did not run successfully.\nModuleNotFoundError: No module named 'torch'",
        "install:isolated",
        "--no-build-isolation",
    ),
    "vLLM's list of architectures": (f"vllm==0.6.3\n{ARCHITECTURES}", "choice:vllm", "Upgrade vllm"),
    "SGLang's list of architectures": (f"sglang==0.4.0\n{ARCHITECTURES}", "choice:sglang", "Upgrade sglang"),
}


@pytest.mark.parametrize(("text", "kind", "words"), CASES.values(), ids=CASES)
def test_a_change_is_explained(text, kind, words):
    [match] = answer(text).matches
    assert match.id.startswith(kind)
    assert words in said(match)


QUIET = {
    "a classifier's logits": own("first = outputs[0][:, 0, :]", TOO_MANY),
    "any strict zip": own("pairs = list(zip(a, b, strict=True))", LONGER),
    "a subclass on a release from before the attribute": "transformers==4.40.0\n"
    + lacks("LlamaTwoModel", "rotary_emb"),
    "a subclass whose own line wants the new attribute": own(
        "self.rotary_emb(x)", lacks("LlamaTwoModel", "rotary_emb")
    ),
    "an attribute that came and went, and no version": lacks("AcmeLlamaModel", "_use_sdpa"),
    "a wrapper that is named after a model": lacks("LlamaRewardModel", "rotary_emb"),
    "a stated release that has the name": "gradio==3.50.2\nAttributeError: module 'gradio' has no attribute 'Box'",
    "anyone's constructor": "TypeError: __init__() got an unexpected keyword argument 'gpus'",
    "another class's keyword": "lightning\nTypeError: Runner.__init__() got an unexpected keyword argument 'gpus'",
    "another unpacking": own("a, b, c = batch", "ValueError: not enough values to unpack (expected 3, got 2)"),
    "a copied layer on an old release": "transformers==4.40.0\n"
    + crash("ValueError: not enough values to unpack (expected 3, got 2)", ("layers.py", "forward", THREE)),
    "a None that is no cache": own("n = image.shape[0]", "AttributeError: 'NoneType' object has no attribute 'shape'"),
    "a saved buffer among other keys": STATE.format('"head.weight", "bert.embeddings.position_ids"'),
    "a checkout of the library": "ImportError: cannot import name 'load_metric' from 'datasets' "
    "(/srv/datasets/src/datasets/__init__.py)",
    "another reader of a config": crash(
        "AttributeError: 'ChatGLMConfig' object has no attribute 'num_hidden_layers'",
        ("prune.py", "main", "depth = config.num_hidden_layers"),
    ),
    "a name with no sign of a dot": NO_REMOTE.format("acme"),
    "a crash after the install": "ERROR: Failed building wheel for tokenizers\n" + own("rows['id']", "KeyError: 'id'"),
    "a package that always compiles": "ERROR: Failed building wheel for flash-attn",
    "a torch newer than those offered": NO_TORCH.format("2.9.0"),
    "a project's own library": "ImportError: libacme.so: cannot open shared object file: No such file or directory",
    "an import in a log, which may be a typo": f"ImportError: cannot import name 'Shad' from 'acme' ({SITE}/acme/a.py)",
}
OURS = ("changed:", "remote:", "install:", "system:", "checkout:", "incompatible:", "same-name:")


@pytest.mark.parametrize("text", QUIET.values(), ids=QUIET)
def test_a_look_alike_is_not(text):
    assert not [match.id for match in answer(text).matches if match.id.startswith(OURS)]
