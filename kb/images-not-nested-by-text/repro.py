from PIL import Image
from transformers import Gemma3ImageProcessor, Gemma3Processor

import tiny

tokenizer = tiny.tokenizer()
tokenizer.boi_token, tokenizer.image_token, tokenizer.eoi_token = "<s>", "<pad>", "</s>"
tokenizer.image_token_id = tiny.VOCABULARY["<pad>"]
processor = Gemma3Processor(Gemma3ImageProcessor(), tokenizer, image_seq_length=1)
images = [Image.new("RGB", (8, 8)), Image.new("RGB", (8, 8))]
batch = processor(text=["<s> yes", "<s> no"], images=images)


def check():
    assert len(batch["input_ids"]) == len(batch["pixel_values"]) == 2
