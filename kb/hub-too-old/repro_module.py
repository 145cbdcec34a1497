import huggingface_hub.errors


def check():
    assert huggingface_hub.hf_hub_url("acme/base", "config.json").endswith("/config.json"), "the client does not work"
