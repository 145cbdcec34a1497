from transformers import TrainingArguments

args = TrainingArguments(output_dir="out", no_cuda=True)


def check():
    assert args.use_cpu and args.device.type == "cpu", "a GPU would be used"
