from transformers import LlamaForCausalLM

import tiny


class CustomForCausalLM(LlamaForCausalLM):
    _tied_weights_keys = ["lm_head.weight"]


model = tiny.model(CustomForCausalLM, tie_word_embeddings=True)


def check():
    assert model.lm_head.weight is model.model.embed_tokens.weight, "the output layer is not tied"
