from transformers import AutoProcessor

import tiny

base_model = tiny.checkpoint()
tiny.model().save_pretrained("checkpoint")
processor = AutoProcessor.from_pretrained("checkpoint")


def check():
    assert processor("the cat")["input_ids"] == [4, 6]
