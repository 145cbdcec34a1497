from collections import OrderedDict

from peft import LoraConfig, get_peft_model
from torch import nn

base = nn.Sequential(OrderedDict(body=nn.Linear(4, 4), head=nn.Linear(4, 3)))
model = get_peft_model(base, LoraConfig(target_modules=["body"], modules_to_save=["head"]))
classes = model.head.out_features


def check():
    assert classes == 3, "the attribute is not the head's"
