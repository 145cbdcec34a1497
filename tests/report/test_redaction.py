import pytest

from triage.redaction import printable, redact
from triage.report import read_text

# Built from parts, so that no scanner takes this file for a leak.
BODY = "a1B2c3D4e5" * 4
HEX = "0123456789abcdef0123" * 2
SECRETS = [
    ("hf_{}", BODY[:34]),
    ("ghp_{}", BODY[:36]),
    ("github_pat_{}", BODY),
    ("AKIA{}", BODY[:16].upper()),
    ("aws_secret_access_key = {}", BODY[:20] + "/" + BODY[:19]),
    ("WANDB_API_KEY={}", HEX),
    ("wandb login {}", HEX),
    ("wandb.login(key='{}')", HEX),
    ("xoxb-{}", "1234567890-" + BODY),
    ("https://hooks.slack.com/services/{}", "T0/B0/" + BODY),
    ("sk-proj-{}", BODY),
    ("https://bob:{}@example.com/repo.git", "hunter2"),
    ("redis://:{}@example.com", "hunter2"),
    ("Authorization: Bearer {}", BODY),
    ("--hub_token {}", BODY),
    ("password='{}'", "hunter2"),
]


@pytest.mark.parametrize(("template", "secret"), SECRETS)
def test_a_secret_is_nowhere_in_the_report(template, secret):
    said = template.format(secret)
    coloured = said.replace(secret, f"{secret[:5]}\x1b[1m{secret[5:]}")
    text = f'UserWarning: {said}\nTraceback (most recent call last):\n  File "a.py", line 1, in f\n    f("{said}")\n'
    report = read_text(f"{text}OSError: refused {coloured}", title=said)
    assert "[redacted]" in report.failure.message
    assert secret[-6:] not in repr(report)


def test_a_secret_that_rich_wrapped_is_nowhere_in_the_report():
    box = "╭─── Traceback (most recent call last) ───╮\n│ /job/a.py:1 in f │\n╰" + "─" * 28 + "╯\n"
    token = "hf_" + BODY
    report = read_text(f"{box}OSError: refused\n{token[:30]}\n{token[30:]}\n")
    assert report.failure.message.split() == ["refused", "[redacted]"]
    assert token[3:30] not in repr(report)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("/home/marta/run.py", "/home/user/run.py"),
        ("/Users/marta/run.py", "/Users/user/run.py"),
        ("/data/home/marta", "/data/home/user"),
        ("C:\\Users\\Marta Diaz\\run.py", "C:\\Users\\user\\run.py"),
        ("'C:\\\\Users\\\\marta\\\\run.py'", "'C:\\\\Users\\\\user\\\\run.py'"),
        ("marta@n1:/scratch/marta$ ls /home/marta", "user@n1:/scratch/user$ ls /home/user"),
        ("/home/ray/env/ray/worker.py", "/home/user/env/ray/worker.py"),
    ],
)
def test_home_folders_lose_their_names(text, expected):
    assert redact(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "pad_token='<|reserved_special_token_250|>' eos_token_id=128009",
        "hf_raise_for_status(response) token=hf_token",
        "commit " + HEX,
        "https://example.com:8080/users/list?a=b@c",
        "task-specific-adapter-for-question-answering",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text


def test_printable_drops_what_controls_a_terminal():
    assert printable("\x1b[31ma\x1b]8;;http://x\x07b\u202ec\x00\r\x9b2J\td\n") == "abc\td\n"
