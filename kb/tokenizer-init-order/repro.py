from transformers import PreTrainedTokenizer


def load():
    return {"hello": 0, "world": 1}


class CustomTokenizer(PreTrainedTokenizer):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.sp_model = load()

    @property
    def vocab_size(self):
        return len(self.sp_model)

    def get_vocab(self):
        return dict(self.sp_model)

    def _tokenize(self, text):
        return text.split()

    def _convert_token_to_id(self, token):
        return self.sp_model[token]


tokenizer = CustomTokenizer()


def check():
    assert tokenizer.encode("world hello", add_special_tokens=False) == [1, 0]
