"""Scripts written for transformers 3 and 4. Each asserts that its meaning has survived."""

import pytest

from tests.fix.projects import assert_fixed_with, repaired
from tests.fix.test_data_repairs import TINY
from tests.fix.test_repairs import START

pytestmark = pytest.mark.usefixtures("preloaded")

CASES = {
    "options by ways that check can't follow": (
        TINY
        + """
import dataclasses, functools, os, yaml
@dataclasses.dataclass
class Settings:
    warmup_ratio: float = 0.25
    warmup_steps: int = 0
    logging_dir: str = "logs"
    optim: str = "adamw_hf"
args = TrainingArguments(**dataclasses.asdict(Settings()))
assert args.warmup_steps == 0.25 and os.environ["TENSORBOARD_LOGGING_DIR"] == "logs"
options = {key: value for key, value in yaml.safe_load(open("config.yaml"))["training"].items()}
assert TrainingArguments(**options).train_sampling_strategy == "group_by_length"
words = ["--warmup_ratio=0.5", "--overwrite_output_dir", "--logging_dir", "other", "--adafactor", "--seed", "3"]
[args] = transformers.HfArgumentParser(TrainingArguments).parse_args_into_dataclasses(words)
assert (args.warmup_steps, args.optim, args.seed) == (0.5, "adafactor", 3)
assert functools.partial(Trainer, model, tokenizer=tok)().processing_class is tok
""",
        "**current_options(dataclasses.asdict(Settings()))",
        'optim: str = "adamw_torch"',
        "processing_class=tok)()",
    ),
    "a trainer's members, its loss, a callback and the files that it saves": (
        TINY
        + """
class Mine(Trainer):
    def compute_loss(self, model, inputs):
        outputs = model(**inputs)
        return outputs.loss
class Saver(transformers.TrainerCallback):
    def on_train_end(self, args, state, control, **kwargs):
        assert kwargs["tokenizer"] is tok
trainer = [Mine(model, TrainingArguments(**QUICK), train_dataset=data, processing_class=tok, callbacks=[Saver()])][0]
trainer.train()
assert trainer.global_step > 0 and trainer.predict(data).predictions.shape == (12, 3)
trainer.save_model("final")
model.load_state_dict(torch.load("final/pytorch_model.bin"))
""",
        "trainer.state.global_step",
        "return (outputs.loss, outputs) if return_outputs else outputs.loss",
        'torch.save(trainer.model.state_dict(), os.path.join("final", "pytorch_model.bin"))',
    ),
    "slow tokenizers": (
        """
open("vocab.txt", "w").write("[PAD]\\n[UNK]\\n[CLS]\\n[SEP]\\n[MASK]\\nthe\\ncat\\n##s\\n")
tok = transformers.BertTokenizer(vocab_file="vocab.txt")
assert len(tok) == 8
assert tok.encode(tok.tokenize("the cats"), max_length=4) == [2, 5, 6, 3]
assert tok.build_inputs_with_special_tokens([5], [6, 7]) == [2, 5, 3, 6, 7, 3]
assert tok.create_token_type_ids_from_sequences([5], [6, 7]) == [0, 0, 0, 1, 1, 1]
held = [tok][0]
row = held.encode_plus("the", max_length=5, pad_to_max_length=True)
assert row["input_ids"] == [2, 5, 3, 0, 0]
with held.as_target_tokenizer():
    target = "cats"
    labels = held.encode(target)
assert labels == [2, 6, 7, 3]
from transformers import DataCollatorForWholeWordMask
masked = DataCollatorForWholeWordMask(tok, mlm_probability=0.5)([labels] * 64)["labels"] != -100
assert masked[:, 1].equal(masked[:, 2]) and masked.any() and not masked[:, 0].any()
""",
        'vocab="vocab.txt"',
        "labels = held(text_target=target).input_ids",
    ),
    "pipelines": (
        """
from transformers import pipeline as make
reply = make("question-answering", model="models/bert")(question="hello", context="the cat sat")
assert reply["answer"] and reply["answer"] == "the cat sat"[reply["start"] : reply["end"]]
scores = make("text-classification", model="models/bert", return_all_scores=True)("hello")[0]
assert sorted(score["label"] for score in scores) == ["LABEL_0", "LABEL_1"]
from transformers import Conversation
chat = make("conversational", model="models/gpt2")(Conversation("hello"), max_new_tokens=2)
assert chat.past_user_inputs == ["hello"] and len(chat.generated_responses) == 1
""",
        'answer_pipeline("question-answering"',
        "top_k=None",
    ),
    "loading, a cache and attention weights": (
        """
from transformers import TextDataset
tok = AutoTokenizer.from_pretrained("models/gpt2")
open("text.txt", "w").write(" ".join(texts))
ids = TextDataset(tok, "text.txt", 4)[0][None]
model = AutoModelForCausalLM.from_pretrained("models/gpt2", max_length=7, gradient_checkpointing=True)
assert model.is_gradient_checkpointing and model.config.max_length == 7
setattr(model.config, "num_beams", 2)
model.save_pretrained("saved")
assert model.generation_config.num_beams == 2
past = model(ids).past_key_values
outputs = model(ids, past=past, output_attentions=True)
assert past[0][0].shape[2] == 8
assert outputs.attentions[0].shape[-1] == 8
""",
        "model.generation_config.max_length = 7",
        "past_key_values=past",
        'attn_implementation="eager"',
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_an_old_script_keeps_its_meaning(project, case):
    script, *wanted = CASES[case]
    (project / "config.yaml").write_text("training:\n  group_by_length: true\n")
    result = repaired(project, START + script)
    assert_fixed_with(result, wanted)


def test_an_attribute_of_the_users_own_class_is_not_migrated(project):
    result = repaired(project, "class MyTokenizer:\n    pass\nprint(MyTokenizer().encoder)\n")
    assert (result.outcome, result.diff) == ("stuck", "")
