import torch
import transformers

import tiny

model = transformers.AutoModel.from_pretrained(tiny.checkpoint())
ids = torch.tensor([[4, 6, 8, 10]])
output = model(input_ids=ids, labels=ids)


def check():
    expected = torch.nn.functional.cross_entropy(output.logits[0, :-1], ids[0, 1:])
    assert torch.allclose(output.loss, expected), "the loss is not the language model's"
