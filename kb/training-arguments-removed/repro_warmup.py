from transformers import TrainingArguments

args = TrainingArguments(output_dir="out", warmup_ratio=0.1)


def check():
    assert args.get_warmup_steps(200) == 20, "there is no warm-up"
