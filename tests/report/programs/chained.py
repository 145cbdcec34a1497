import json


def load_config(text):
    try:
        return json.loads(text)
    except ValueError as error:
        raise RuntimeError("the config is not JSON\n  check its commas") from error


load_config("{,}")
