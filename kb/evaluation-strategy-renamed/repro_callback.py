from dataclasses import dataclass

from transformers import DefaultFlowCallback, TrainerControl, TrainerState


@dataclass
class TrainingArguments:
    evaluation_strategy: str = "epoch"
    logging_strategy: str = "no"
    save_strategy: str = "no"
    eval_delay: int = 0


args = TrainingArguments()
control = DefaultFlowCallback().on_epoch_end(args, TrainerState(epoch=1), TrainerControl())


def check():
    assert control.should_evaluate, "the model was never evaluated"
