from peft import LoraConfig, get_peft_model

import tiny

model = get_peft_model(tiny.model(), LoraConfig(r=2, target_modules=["q_proj"]))


def check():
    trainable, _ = model.get_nb_trainable_parameters()
    assert trainable == 128, "each of two layers should train two 2 x 16 matrices"
