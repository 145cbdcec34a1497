import torch
from transformers import LlamaConfig, PreTrainedModel
from transformers.modeling_outputs import CausalLMOutput

import tiny


class CustomForCausalLM(PreTrainedModel):
    config_class = LlamaConfig

    def __init__(self, config):
        super().__init__(config)
        self.post_init()
        self.shift = torch.nn.Parameter(torch.eye(config.vocab_size).roll(1, dims=1))

    def forward(self, input_ids, **kwargs):
        return CausalLMOutput(logits=self.shift[input_ids])

    def prepare_inputs_for_generation(self, input_ids, **kwargs):
        return {"input_ids": input_ids}


model = tiny.model(CustomForCausalLM, use_cache=False)
output = model.generate(torch.tensor([[4]]), max_new_tokens=3)


def check():
    assert output.tolist() == [[4, 5, 6, 7]], "this model always prefers the next id"
