"""Migrations of code that was written for transformers 3 and 4."""

import pytest

from tests.check.project import fixed, found
from triage.rewrite.orphans import without_orphans
from triage.rewrite.project import Project

HEAD = (
    "from transformers import BertPreTrainedModel\nclass Head(BertPreTrainedModel):\n    def __init__(self, config):\n"
)
HEAD += "        super().__init__(config)\n        self.layer = make()\n"
SUBCLASS = "import transformers, dataclasses\n@dataclasses.dataclass\nclass Mine(transformers.TrainingArguments):\n"
TRAINER = "from transformers import Trainer\nclass Mine(Trainer):\n    def run(self):\n        return "


@pytest.mark.parametrize(
    ("code", "wanted"),
    [
        ("from transformers import ViTFeatureExtractor\nViTFeatureExtractor()", "\nViTImageProcessor()"),
        ("from transformers.modeling_bert import BertModel\nBertModel", "transformers.models.bert.modeling_bert "),
        ("import transformers\ntransformers.AutoModelWithLMHead.from_pretrained('roberta-base')", "ForMaskedLM"),
        ("import transformers\ntransformers.AutoModelWithLMHead.from_pretrained('t5-small')", "ForSeq2SeqLM"),
        ("import transformers\ntransformers.AutoModelWithLMHead.from_pretrained(name)", "ForCausalLM"),
        ("import transformers\ntransformers.pipeline('ner', grouped_entities=True)", 'aggregation_strategy="simple"'),
        (HEAD + "        self.init_weights()\n", "make()\n        self.post_init()\n"),
        (HEAD + "        if config:\n            pass\n", "pass\n        self.post_init()\n"),
        (
            HEAD + "        self.bert = BertModel(config)\n    _tied_weights_keys = ['layer.weight']\n",
            """{'layer.weight': "bert.embeddings.word_embeddings.weight"}""",
        ),
        (SUBCLASS + "    warmup_ratio: float = 0.1\n", "warmup_steps: float = 0.1"),
        (TRAINER + "self.do_grad_scaling", "return self.accelerator.scaler is not None"),
        (
            TRAINER + "self.prediction_loop if self.args.use_legacy_prediction_loop else self.evaluation_loop\n",
            "return self.evaluation_loop\n",
        ),
    ],
)
def test_a_migration(tmp_path, code, wanted):
    assert wanted in fixed(tmp_path, code, review=True)


@pytest.mark.parametrize(
    "code",
    [
        HEAD + "        self.post_init()\n",
        SUBCLASS + "    warmup_ratio: float = 0.1\n    def apply(self):\n        self.warmup_steps = 1\n",
        "from transformers import WhisperFeatureExtractor\nWhisperFeatureExtractor()",
    ],
)
def test_a_look_alike_is_left_alone(tmp_path, code):
    assert found(tmp_path, code) == []


def test_only_an_import_whose_last_use_was_edited_away_goes():
    before = Project({"a.py": "from m import old, shared, spare\nold(shared)\n", "b.py": "from a import shared\n"})
    after = without_orphans(before, {"a.py": "from m import old, shared, spare\nnew()\n"})
    assert after == {"a.py": "from m import shared, spare\nnew()\n"}
