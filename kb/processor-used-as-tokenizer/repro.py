from transformers import CLIPImageProcessor, DataCollatorWithPadding, LlavaProcessor

import tiny

processor = LlavaProcessor(CLIPImageProcessor(), tiny.tokenizer())
data_collator = DataCollatorWithPadding(processor)
batch = data_collator([{"input_ids": [4, 6]}, {"input_ids": [5]}])


def check():
    assert batch["input_ids"].tolist() == [[4, 6], [5, 3]]
