from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import Qwen2TokenizerFast

words = ["<|endoftext|>", "the", "cat", "sat", "on", "mat"]
backend = Tokenizer(models.WordLevel({word: number for number, word in enumerate(words)}, unk_token=words[0]))
backend.pre_tokenizer = pre_tokenizers.Whitespace()
tokenizer = Qwen2TokenizerFast(tokenizer_object=backend)


def split_for_sequence_parallel(input_ids, ranks):
    image_token_id = tokenizer.image_token_id
    is_image = [token == image_token_id for token in input_ids]
    size = len(input_ids) // ranks
    return [
        {"input_ids": input_ids[start : start + size], "is_image": is_image[start : start + size]}
        for start in range(0, len(input_ids), size)
    ]


input_ids = tokenizer("the cat sat on the mat", padding="max_length", max_length=8)["input_ids"]
shards = split_for_sequence_parallel(input_ids, ranks=2)


def check():
    assert [len(shard["input_ids"]) for shard in shards] == [4, 4], "the row was not split between the ranks"
    assert shards[0]["input_ids"] + shards[1]["input_ids"] == input_ids, "the shards do not reassemble"
    assert not any(flag for shard in shards for flag in shard["is_image"]), "text tokens were taken for images"
