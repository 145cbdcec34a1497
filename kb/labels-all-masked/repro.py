import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import DataCollatorForSeq2Seq, PreTrainedTokenizerFast, Trainer, TrainingArguments

import tiny

# As in GPT-2 and Llama 3, a word has one token at the start of a text and another after a space.
words = ["<unk>", "<s>", "</s>", "<pad>", "Answer", "ĠAnswer", ":", "cat", "Ġdog", "Ġyes"]
backend = Tokenizer(models.WordLevel({word: number for number, word in enumerate(words)}, unk_token="<unk>"))
backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
tokenizer = PreTrainedTokenizerFast(tokenizer_object=backend, eos_token="</s>", pad_token="<pad>")
marker = tokenizer.encode("Answer:", add_special_tokens=False)


def encode(text):
    ids = tokenizer.encode(text + tokenizer.eos_token)
    ends = [at + len(marker) for at in range(len(ids)) if ids[at : at + len(marker)] == marker]
    start = ends[0] if ends else len(ids)
    return {"input_ids": ids, "attention_mask": [1] * len(ids), "labels": [-100] * start + ids[start:]}


rows = [encode(f"cat{' dog' * count} Answer: yes") for count in range(8)]
model = tiny.model()
args = TrainingArguments(**tiny.quick(per_device_train_batch_size=4))
Trainer(model, args, train_dataset=rows, data_collator=DataCollatorForSeq2Seq(tokenizer)).train()


def check():
    assert not torch.equal(model.lm_head.weight, tiny.model().lm_head.weight), "the model learned nothing"
    assert rows[0]["labels"] == [-100, -100, -100, 9, 2], "the labels are not the answer alone"
