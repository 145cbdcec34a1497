import json

text = "{'steps': 3}"
config = json.loads(text)


def check():
    assert config == {"steps": 3}, "the settings were lost"
