from huggingface_hub.errors import LocalEntryNotFoundError  # noqa: F401


def check():
    client = __import__("huggingface_hub")
    assert client.hf_hub_url("acme/base", "config.json").endswith("/config.json"), "the client does not work"
