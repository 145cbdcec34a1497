"""Sentence embeddings. Queries run the default model's ONNX export, so that a diagnosis never imports torch."""

import os
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from triage.errors import TriageError
from triage.files import write_atomically
from triage.settings import DEFAULT_MODEL, Settings

Vectors = NDArray[np.float32]
Embed = Callable[[Sequence[str]], Vectors]

_ONNX_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
# The 8-bit export is a quarter of the size, and ranks as the full one does.
_ONNX_FILES = ("onnx/model_quantized.onnx", "tokenizer.json")
_MOST_TOKENS = 128
_PATIENCE_SECONDS = 5
_NO_TELEMETRY = {"ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "RAY_USAGE_STATS_ENABLED": "0"}


class ModelUnavailable(TriageError):
    pass


def disable_telemetry() -> None:
    """The libraries read these when they are imported, and triage's child processes inherit them."""
    for name, value in _NO_TELEMETRY.items():
        os.environ.setdefault(name, value)


def embedder(settings: Settings) -> Embed:
    """Gives one unit vector per text."""
    if settings.embedding_model == DEFAULT_MODEL:
        return _onnx(settings)
    return sentence_transformer(settings)


def sentence_transformer(settings: Settings) -> Embed:
    disable_telemetry()
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError:
        raise ModelUnavailable("sentence-transformers is not installed; it comes with the `models` extra") from None
    device = None if settings.device == "auto" else settings.device
    try:
        model = SentenceTransformer(settings.embedding_model, device=device, local_files_only=settings.offline)
    except (OSError, ValueError) as error:
        raise ModelUnavailable(f"{settings.embedding_model} could not be loaded ({type(error).__name__})") from None
    model.max_seq_length = _MOST_TOKENS
    return lambda texts: np.asarray(model.encode(list(texts), normalize_embeddings=True), dtype=np.float32)


def _onnx(settings: Settings) -> Embed:
    disable_telemetry()
    import onnxruntime
    from tokenizers import Tokenizer

    folder = settings.cache_dir / "model"
    model_file, tokenizer_file = paths = [folder / Path(name).name for name in _ONNX_FILES]
    if not all(path.exists() for path in paths):
        _download(paths, settings.offline)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    try:
        session = onnxruntime.InferenceSession(str(model_file), options, providers=["CPUExecutionProvider"])
        tokenizer = Tokenizer.from_file(str(tokenizer_file))
    except Exception:  # Both libraries raise classes that derive from nothing narrower.
        for path in paths:
            path.unlink(missing_ok=True)
        raise ModelUnavailable("the cached embedding model was damaged, and will be fetched again") from None
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MOST_TOKENS)
    # One text at a time: 8-bit activations are scaled per batch, so a batch would change its members' vectors.
    return lambda texts: np.stack([_mean_pooled(session, tokenizer.encode(text).ids) for text in texts])


def _mean_pooled(session: Any, token_ids: list[int]) -> Vectors:
    ids = np.array([token_ids], dtype=np.int64)
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    vector = session.run(None, inputs)[0][0].mean(axis=0)
    return np.asarray(vector / np.linalg.norm(vector), dtype=np.float32)


def _download(paths: Sequence[Path], offline: bool) -> None:
    """Copy the model out of the Hub's cache, so that later runs need not import the Hub's client."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        for name, path in zip(_ONNX_FILES, paths, strict=True):
            source = try_to_load_from_cache(_ONNX_REPOSITORY, name)
            if not isinstance(source, str):
                if offline or not _hub_answers():
                    raise ModelUnavailable(f"{_ONNX_REPOSITORY} is not cached and the Hub is out of reach")
                source = hf_hub_download(_ONNX_REPOSITORY, name)
            write_atomically(path, Path(source).read_bytes())
    except ModelUnavailable:
        raise
    except Exception as error:  # The Hub's client passes on the errors of whichever HTTP library it uses.
        raise ModelUnavailable(f"{_ONNX_REPOSITORY} could not be fetched ({type(error).__name__})") from None


def _hub_answers() -> bool:
    """One short request, since the Hub's client retries a dead network for minutes."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    answered = threading.Event()

    def ask() -> None:
        try:
            get_hf_file_metadata(hf_hub_url(_ONNX_REPOSITORY, _ONNX_FILES[1]), timeout=_PATIENCE_SECONDS)
        except Exception:
            return
        answered.set()

    thread = threading.Thread(target=ask, daemon=True)
    thread.start()
    thread.join(_PATIENCE_SECONDS * 2)
    return answered.is_set()
