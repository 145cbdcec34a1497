import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedTokenizerFast

# Like Qwen's and Llama 3's, this tokenizer has neither a padding token nor an unknown token.
words = ["<|endoftext|>", "<|reserved_0|>", "the", "cat", "sat", "a", "dog"]
backend = Tokenizer(models.WordLevel({word: number for number, word in enumerate(words)}))
backend.pre_tokenizer = pre_tokenizers.Whitespace()
tokenizer = PreTrainedTokenizerFast(tokenizer_object=backend, eos_token="<|endoftext|>")

rows = [torch.tensor([*tokenizer.encode(text), tokenizer.eos_token_id]) for text in ("the cat sat", "a dog")]
input_ids = pad_sequence(rows, batch_first=True, padding_value=tokenizer.pad_token_id)
attention_mask = input_ids.ne(tokenizer.pad_token_id)


def check():
    assert input_ids.min() >= 0 and input_ids.max() < len(words), "the padding id is outside the vocabulary"
    assert attention_mask.sum(dim=1).tolist() == [4, 3], "the mask hides the real end token"
