import numpy as np
from transformers import DataCollatorForSeq2Seq

import tiny

tokenizer = tiny.tokenizer()
rows = [tokenizer("hello", text_target=answer) for answer in ("the cat sat", "yes")]
labels = np.asarray(DataCollatorForSeq2Seq(tokenizer)(rows)["labels"])

texts = tokenizer.batch_decode(labels, skip_special_tokens=True)


def check():
    assert texts == ["the cat sat", "yes"], "the decoded texts are not the answers"
