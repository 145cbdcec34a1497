from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast, default_data_collator

# Like Llama 3's, this tokenizer has no unknown token and its own name for the end of a text.
words = ["<|end_of_text|>", "the", "cat", "sat", "a", "dog", "ran"]
backend = Tokenizer(models.WordLevel({word: number for number, word in enumerate(words)}))
backend.pre_tokenizer = pre_tokenizers.Whitespace()
tokenizer = PreTrainedTokenizerFast(tokenizer_object=backend, eos_token="<|end_of_text|>")
tokenizer.eos_token = "</s>"

rows = [{"input_ids": [*tokenizer.encode(text), tokenizer.eos_token_id]} for text in ("the cat sat", "a dog ran")]
batch = default_data_collator(rows)


def check():
    endings = tokenizer.convert_ids_to_tokens(batch["input_ids"][:, -1].tolist())
    assert endings == ["<|end_of_text|>"] * 2, "the rows do not end with the model's own end token"
