from transformers import AutoModelForCausalLM, BitsAndBytesConfig, Trainer, TrainingArguments

import tiny

model_name = tiny.checkpoint(hidden_size=64, intermediate_size=64)
bnb_config = BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4")
model = AutoModelForCausalLM.from_pretrained(model_name, quantization_config=bnb_config, device_map="cpu")

dataset = [{"input_ids": [4, 6, 8], "labels": [4, 6, 8]}] * 16
args = TrainingArguments(**tiny.quick(use_cpu=True))
trainer = Trainer(model=model, args=args, train_dataset=dataset)
before = {name: weight.detach().clone() for name, weight in model.named_parameters() if "v_proj" in name}
trainer.train()


def check():
    after = dict(model.named_parameters())
    assert any(not weight.equal(after[name]) for name, weight in before.items()), "attention did not train"
