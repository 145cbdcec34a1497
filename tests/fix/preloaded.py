"""`serve FOLDER` imports the training libraries once. `ask FOLDER SCRIPT...` runs a script in a fork of that."""

import json
import os
import socket
import sys
from pathlib import Path


def ask(folder, *arguments):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(f"{folder}/socket")
        request = {"cwd": str(Path.cwd()), "variables": dict(os.environ), "arguments": arguments}
        socket.send_fds(connection, [json.dumps(request).encode()], [0, 1, 2])
        sys.exit(int(connection.recv(10) or 70))


def serve(folder):
    import gc

    gc.disable()
    save_models(Path(folder, "models"))
    gc.freeze()
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(f"{folder}/socket")
    listener.listen()
    print("ready", flush=True)
    while True:
        connection, _ = listener.accept()
        request, streams, _, _ = socket.recv_fds(connection, 200_000, 3)
        if not os.fork():
            for number, stream in enumerate(streams):
                os.dup2(stream, number)
            os._exit(run(**json.loads(request)))
        for stream in streams:
            os.close(stream)
        connection.send(str(os.waitstatus_to_exitcode(os.wait()[1])).encode())
        connection.close()


def save_models(folder):
    import transformers
    from trl import DPOTrainer, SFTTrainer  # noqa: F401

    import tiny

    ends = {"bos_token_id": 1, "eos_token_id": 2, "vocab_size": len(tiny.VOCABULARY)}
    encoder = {"dim": 16, "hidden_dim": 16, "n_layers": 1, "n_heads": 2, "max_position_embeddings": 16}
    t5 = {"d_model": 16, "d_ff": 16, "d_kv": 8, "num_layers": 1, "num_heads": 2, "decoder_start_token_id": 3}
    models = {
        "llama": tiny.model(pad=False),
        "gpt2": transformers.GPT2LMHeadModel(transformers.GPT2Config(n_embd=16, n_layer=1, n_head=2, **ends)),
        "bert": transformers.DistilBertForMaskedLM(transformers.DistilBertConfig(pad_token_id=3, **encoder, **ends)),
        "t5": transformers.T5ForConditionalGeneration(transformers.T5Config(pad_token_id=3, **t5, **ends)),
        "7b": transformers.LlamaConfig(architectures=["LlamaForCausalLM"], dtype="bfloat16", **ends),
    }
    for name, model in models.items():
        model.save_pretrained(folder / name)
        tiny.tokenizer(pad=name not in ("llama", "gpt2")).save_pretrained(folder / name)


def run(cwd, variables, arguments):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(variables)
    if "TRIAGE_PROBE" in variables:
        startup = Path(variables["PYTHONPATH"].split(os.pathsep)[0], "sitecustomize.py")
        sys.modules["sitecustomize"] = sys
        source = startup.read_text().replace('__import__("sitecustomize")', "")
        exec(compile(source, startup, "exec"), {"__file__": str(startup)})
    path, status = Path(arguments[0]).absolute(), 0
    sys.argv, sys.path[0] = arguments, str(path.parent)
    main = sys.modules["__main__"] = type(sys)("__main__")
    main.__file__ = str(path)
    try:
        exec(compile(path.read_text(), path, "exec"), vars(main))
    except SystemExit as error:
        status = int(bool(error.code))
    except Exception as error:
        status, error.__traceback__, sys.last_value = 1, error.__traceback__.tb_next, error
        sys.excepthook(type(error), error, error.__traceback__)
    if "_triage_probe" in sys.modules:
        sys.modules["_triage_probe"].conclude()
    sys.stdout.flush()
    sys.stderr.flush()
    return status


if __name__ == "__main__":
    {"serve": serve, "ask": ask}[sys.argv[1]](*sys.argv[2:])
