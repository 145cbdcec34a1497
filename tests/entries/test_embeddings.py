import json

import numpy as np

from tests.support import LOG, ROOT, triage, write_entry
from triage import explain
from triage.embedding import embedder, sentence_transformer
from triage.explainers.entries.index import SHIPPED, read_index
from triage.pipeline import Pipeline
from triage.report import read_text
from triage.settings import DEFAULT_MODEL, load_settings


def test_onnx_queries_agree_with_sentence_transformers_and_the_shipped_index():
    cards = list(read_index(SHIPPED, DEFAULT_MODEL).values())[::4]
    texts = [card.texts[-1] for card, _ in cards]
    reference, onnx = sentence_transformer(load_settings())(texts), embedder(load_settings())(texts)
    assert np.allclose(reference, [vectors[-1] for _, vectors in cards], atol=1e-3)
    assert (reference * onnx).sum(axis=1).min() > 0.97
    assert [texts[nearest] for nearest in (onnx @ reference.T).argmax(axis=1)] == texts  # Entries can share a text.


def test_without_the_model_matching_goes_on_and_says_so(team, tmp_path):
    write_entry(team)
    arguments = ("explain", "-", "--json", "--no-verify", "--offline", "--kb", team)
    empty = {"TRIAGE_CACHE_DIR": tmp_path / "cache", "HF_HOME": tmp_path / "hub", "HF_HUB_CACHE": tmp_path / "hub"}
    answer = json.loads(triage(*arguments, stdin=LOG, **empty).stdout)
    assert answer["verdict"] == "known"
    assert answer["notes"][0].startswith("Matched by words alone")


def test_a_diagnosis_never_imports_torch():
    imports = triage("explain", "-", "--no-verify", stdin=LOG, PYTHONPROFILEIMPORTTIME="1").stderr
    modules = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "onnxruntime" in modules
    assert not modules & {"torch", "transformers", "github", "ray"}


def test_a_damaged_index_or_model_is_made_again(team, tmp_path):
    write_entry(team)
    settings = load_settings(kb=team, cache_dir=tmp_path / "cache")
    assert explain(LOG, kb=team, cache_dir=settings.cache_dir, verify=False).notes == ()
    for pattern in ("entries/*/vectors.faiss", "entries/*/cards.json", "model/*.onnx"):
        [path] = settings.cache_dir.glob(pattern)
        whole = path.read_bytes()
        path.write_bytes(whole[:50])
        damaged = Pipeline(settings)
        verdicts = [damaged.diagnose(read_text(log), "log").verdict for log in ("StallError: no luck", LOG)]
        assert verdicts == ["unknown", "known"]
        assert Pipeline(settings).matcher.notes == []
        assert path.read_bytes() == whole


def test_the_model_is_not_loaded_for_a_name_that_no_example_has(tmp_path):
    (tmp_path / "log").write_text("AttributeError: 'Reader' object has no attribute 'last_shard'")
    done = triage("explain", tmp_path / "log", "--no-verify", PYTHONPROFILEIMPORTTIME="1")
    assert "last_shard" in done.stdout
    assert "onnxruntime" not in done.stderr


def test_the_model_is_not_loaded_when_one_entrys_signs_settle_it():
    done = triage("explain", ROOT / "examples" / "pad-token.log", "--no-verify", PYTHONPROFILEIMPORTTIME="1")
    assert "pad-token-missing" in done.stdout
    assert "onnxruntime" not in done.stderr
