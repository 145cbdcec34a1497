from safetensors.torch import load_file, save_file

import tiny

model = tiny.model(tie_word_embeddings=True)
state_dict = model.state_dict()
save_file(state_dict, "model.safetensors")


def check():
    saved = load_file("model.safetensors")
    assert saved["lm_head.weight"].equal(model.lm_head.weight), "the output layer was lost"
    assert saved["model.embed_tokens.weight"].equal(model.lm_head.weight), "the embeddings were lost"
