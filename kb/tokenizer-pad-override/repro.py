from transformers import ByT5Tokenizer


class ChatTokenizer(ByT5Tokenizer):
    def _pad(self, inputs, max_length, padding_strategy, pad_to_multiple_of=None, return_attention_mask=None):
        missing = (max_length or 0) - len(inputs["input_ids"])
        return {"input_ids": [self.pad_token_id] * missing + inputs["input_ids"]}


batch = ChatTokenizer()(["a", "abc"], padding=True)


def check():
    assert batch["input_ids"] == [[0, 0, 100, 1], [100, 101, 102, 1]]
