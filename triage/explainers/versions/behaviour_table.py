"""Changes in how transformers behaves."""

from triage.explainers.versions.behaviour import Behaviour

_ATTENTION = r"= self\.self_attn\("
_THREE = "Since transformers 4.48 an attention layer returns two values; before, it also returned the cache."
_CACHE = r"past_key_value|kv_cache|layer_past"
_TUPLES = (
    "The code reads the cache of keys and values as tuples, or as `None` on the first step. Since transformers 4.42 "
    "`generate` passes a `Cache` object, which starts empty."
)
_USE_THE_CACHE = "Take the length from `past_key_values.get_seq_length()`, and treat 0 as no cache"
_ONE_TENSOR = "Since transformers 4.54 a decoder layer returns its hidden states as a tensor, and not in a tuple."
_EITHER_FORM = "Use the layer's output as it is, and take `[0]` only if it is a tuple"
CHANGES = (
    Behaviour(
        "attention-outputs",
        "transformers",
        "4.48",
        "(expected 3, got 2)",
        _ATTENTION,
        f"{_THREE} This copy of a decoder layer still unpacks three.",
        "Unpack two values: the cache is updated in place",
        inside=False,
    ),
    Behaviour(
        "attention-outputs",
        "transformers",
        "4.48",
        "too many values to unpack (expected 2",
        _ATTENTION,
        f"{_THREE} The attention code that was patched in still returns three.",
        "Return only the output and the weights from the patched `forward`",
        inside=True,
    ),
    Behaviour(
        "attention-outputs",
        "transformers",
        "4.48",
        "(expected 3, got 2)",
        _ATTENTION,
        f"{_THREE} The attention code that was patched in returns two, and your release unpacks three.",
        too_old=True,
        inside=True,
    ),
    Behaviour(
        "position-embeddings",
        "transformers",
        "4.48",
        "cannot unpack non-iterable NoneType",
        r"cos, sin = position_embeddings",
        "Since transformers 4.48 the model computes the rotary embeddings and passes them to each layer. This code "
        "calls a layer itself, and passes no `position_embeddings`.",
        "Pass `position_embeddings=model.model.rotary_emb(hidden_states, position_ids)` to each layer",
    ),
    Behaviour(
        "layer-outputs",
        "transformers",
        "4.54",
        "'tuple' object has no attribute 'dtype'",
        r"input_dtype = hidden_states\.dtype",
        "Since transformers 4.54 a decoder layer returns a tensor. A layer or hook that was patched in still returns "
        "a tuple, which reaches the next layer's norm.",
        "Return the hidden states alone from the patched layer",
        inside=True,
    ),
    Behaviour(
        "rotary-length",
        "transformers",
        "4.39",
        "forward() got an unexpected keyword argument 'seq_len'",
        r"rotary_emb",
        "Llama's rotary embedding stopped taking `seq_len` in transformers 4.39, and other models followed later.",
        "Call it as `self.rotary_emb(value_states, position_ids)`",
        inside=False,
    ),
    Behaviour(
        "tuple-cache",
        "transformers",
        "4.42",
        "'NoneType' object has no attribute 'shape'|'NoneType' object has no attribute 'size'",
        rf"(?:{_CACHE})s?\[[^\]]+\]\[[^\]]+\]\.s",
        _TUPLES,
        _USE_THE_CACHE,
        inside=False,
    ),
    Behaviour("tuple-cache", "transformers", "4.42", "Cache only has 0 layers", "", _TUPLES, _USE_THE_CACHE),
    Behaviour(
        "llava-config",
        "transformers",
        "4.36",
        "|".join(f"'LlavaConfig' object has no attribute '{name}" for name in ("attention_", "rope_", "mlp_bias")),
        "",
        "transformers 4.36 added a `LlavaConfig` of its own for the model type `llava`. It is loaded in place of the "
        "project's class, and lacks Llama's settings.",
        "Pass `from_pretrained` a `config` that the project's own `LlavaConfig` loaded",
    ),
    Behaviour(
        "text-config",
        "transformers",
        "4.45",
        "'dict' object has no attribute 'to_dict'",
        r"decoder_config\.to_dict",
        "Since transformers 4.45 the generation settings are also read from `text_config`. This model's class leaves "
        "that part of `config.json` as a plain dictionary.",
        "If the checkpoint is a `-hf` conversion, load it with transformers' own class",
    ),
    Behaviour(
        "initialize-weights",
        "transformers",
        "4.52",
        "object has no attribute '_initialize_weights'",
        "",
        "Since transformers 4.52 loading calls `_initialize_weights` on each submodule that has an `_init_weights`. "
        "This model has a plain `nn.Module` with a method of that name.",
        "Rename that module's `_init_weights`",
    ),
    Behaviour(
        "supports-sdpa",
        "transformers",
        "4.54",
        "object has no attribute '_supports_sdpa'",
        "",
        "Since transformers 4.54 the constructor reads `_supports_sdpa`. This model's code takes it from a submodule "
        "that does not exist yet.",
        'Pass `attn_implementation="eager"` to `from_pretrained`',
    ),
    Behaviour(
        "layer-count",
        "transformers",
        "4.56",
        "ChatGLMConfig' object has no attribute 'num_hidden_layers'",
        "",
        "Since transformers 4.56 `generate` sizes its cache by `num_hidden_layers`, which ChatGLM calls `num_layers`.",
        inside=True,
    ),
    Behaviour(
        "rotary-dtype",
        "transformers",
        "4.50",
        "Input and cos/sin must have the same dtype, got torch.float32 and torch.bfloat16",
        "",
        "In transformers 4.49, Qwen2.5-VL's vision attention casts its input to float32 for flash-attn and leaves "
        "`cos` and `sin` in bfloat16. 4.50 casts all three.",
        "Pass `cos.float()` and `sin.float()` in `apply_rotary_pos_emb_flashatt`",
        too_old=True,
    ),
    Behaviour(
        "rope-type",
        "transformers",
        "5.0",
        "^'type'$",
        r"rope_scaling\[[\"']type[\"']\]",
        "This code expects `rope_scaling` to be `None` or to have a `type`. Newer checkpoints call that key "
        "`rope_type`, and since transformers 5.0 the setting is never `None`.",
        'Read `rope_type`, and treat `"default"` as no scaling',
        inside=False,
    ),
    Behaviour(
        "position-ids",
        "transformers",
        "4.31",
        r'for \w+:\s+Unexpected key\(s\) in state_dict: "[\w.]*embeddings\.position_ids"\.?\s*$',
        "",
        "Since transformers 4.31 `position_ids` is not part of a model's saved state. This checkpoint is from before, "
        "and still has that key.",
        "Delete that key from the state dict before loading it: it holds no trained weights",
    ),
    Behaviour(
        "layer-outputs",
        "transformers",
        "4.54",
        "too many indices for tensor of dimension 2",
        r"(?:out|output)s?\[0\]\[[^\],]+,[^\],]+,",
        f"{_ONE_TENSOR} This code still takes `[0]` of it, which now drops the batch dimension.",
        _EITHER_FORM,
        inside=False,
        mention=r"(?i)hook|\blayers?\b|_layer|layer_",
    ),
    Behaviour(
        "layer-outputs",
        "transformers",
        "4.54",
        'can only concatenate tuple (not "Tensor") to tuple',
        r"(?:out|output)s?\[1:\]",
        f"{_ONE_TENSOR} This code still builds a tuple from it.",
        _EITHER_FORM,
        inside=False,
        mention=r"(?i)hook|\blayers?\b|_layer|layer_",
    ),
    Behaviour(
        "dtype-as-text",
        "transformers",
        "4.50",
        "invalid combination of arguments - got (tuple, dtype=str, device=",
        "",
        "When `from_pretrained` gets no `torch_dtype`, transformers 4.49 stores its default in the config as text. "
        "A model's own code, such as ChatGLM's, then hands that to torch.",
        "Pass `torch_dtype=torch.bfloat16` to `from_pretrained`, or pin transformers to 4.48.3",
        too_old=True,
    ),
)
