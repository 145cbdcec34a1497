from transformers import AutoModelForCausalLM

import tiny

output_dir = "outputs"
trained = tiny.model()
trained.save_pretrained("outputs/checkpoint-500", max_shard_size="10KB")
trained.config.save_pretrained(output_dir)

model = AutoModelForCausalLM.from_pretrained(output_dir)


def check():
    for loaded, saved in zip(model.parameters(), trained.parameters(), strict=True):
        assert loaded.equal(saved), "some weights are random"
