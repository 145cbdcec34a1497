import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, T5Config, pipeline

import tiny

model_name, text = "summarizer", "the cat sat on the mat"
torch.manual_seed(0)
sizes = {"vocab_size": len(tiny.VOCABULARY), "d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2}
AutoModelForSeq2SeqLM.from_config(T5Config(**sizes, decoder_start_token_id=4)).save_pretrained(model_name)
tiny.tokenizer().save_pretrained(model_name)
inputs = ["input_ids", "attention_mask"]
tiny.update_json(
    "summarizer/tokenizer_config.json", tokenizer_class="PreTrainedTokenizerFast", model_input_names=inputs
)

summarizer = pipeline("summarization", model=model_name)
summary = summarizer(text, max_new_tokens=4, num_beams=1)[0]["summary_text"]


def check():
    words = AutoTokenizer.from_pretrained(model_name)
    ids = AutoModelForSeq2SeqLM.from_pretrained(model_name).generate(
        words.encode(text, return_tensors="pt"), max_new_tokens=4
    )
    assert summary and summary == words.decode(ids[0], skip_special_tokens=True), "this is not what the model generates"
