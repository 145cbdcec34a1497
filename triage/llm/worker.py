"""The process that holds a local model: a line of JSON in, a line of JSON out. It ends when its input closes."""

import json
import os
import queue
import sys
import threading
from typing import Any


def main(name: str, device: str) -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Libraries print.
    questions: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(questions,), daemon=True).start()

    def say(reply: object) -> None:
        print(json.dumps(reply), file=replies, flush=True)

    failure = "could not be loaded"
    try:
        tokenizer, model = _load(name, device)
        context = getattr(model.config.get_text_config(), "max_position_embeddings", None)
        say({"context": context})
        failure = "failed"
        while True:
            say(_generate(tokenizer, model, context, **json.loads(questions.get())))
    except _Unusable as reason:
        say({"error": str(reason)})
    except Exception as error:  # Whatever goes wrong in a model, the plain answer stands.
        say({"error": f"the model {failure} ({type(error).__name__})"})
    os._exit(1)


class _Unusable(Exception):
    pass


def _listen(questions: "queue.SimpleQueue[str]") -> None:
    for line in sys.stdin:
        questions.put(line)
    os._exit(0)


def _load(name: str, device: str) -> tuple[Any, Any]:
    try:
        import torch
        from transformers import AutoModelForCausalLM, AutoTokenizer
    except ImportError:
        raise _Unusable("torch and transformers are not installed; they come with the `models` extra") from None
    if device == "cuda" and not torch.cuda.is_available():
        raise _Unusable("the device is set to cuda, and torch sees no GPU")
    tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    if not tokenizer.chat_template:
        raise _Unusable("the model has no chat template; choose an instruction-tuned one")
    on_gpu = device != "cpu" and torch.cuda.is_available()
    # Most processors are far slower in 16 bits than in 32.
    model = AutoModelForCausalLM.from_pretrained(
        name, torch_dtype="auto" if on_gpu else torch.float32, trust_remote_code=False
    )
    return tokenizer, model.to("cuda" if on_gpu else "cpu")


def _generate(tokenizer: Any, model: Any, context: int | None, messages: object, most_tokens: int) -> dict[str, Any]:
    inputs = tokenizer.apply_chat_template(
        messages, add_generation_prompt=True, enable_thinking=False, return_dict=True, return_tensors="pt"
    ).to(model.device)
    length = inputs["input_ids"].shape[1]
    if context and length + most_tokens > context:
        return {"too_long": True}
    output = model.generate(**inputs, max_new_tokens=most_tokens, do_sample=False)
    return {"text": tokenizer.decode(output[0, length:], skip_special_tokens=True)}


if __name__ == "__main__":
    main(*sys.argv[1:])
