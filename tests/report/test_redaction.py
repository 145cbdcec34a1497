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
    ('os.environ["AWS_SECRET_ACCESS_KEY"] = "{}"', "/" + BODY[:39]),
    ('os.environ.setdefault("DB_PASSWORD", "{}")', "opensesame"),
    ('password = "{}"', "correct horse battery"),
    ("password: {}", "opensesame"),
    ('{{"password":"{}"}}', "p@ss,w;rd!"),
    ('{{\\"password\\":\\"{}\\"}}', "opensesame"),
    ("<password>{}</password>", "opensesame"),
    ("--password {}", "opensesame"),
    ("['--api-key', '{}']", "opensesame"),
    ("Server=db;UID=sa;PWD={};", "Open&sesame"),
    ("CI_JOB_TOKEN={}", "64_" + BODY[:20]),
    ("KAGGLE_KEY={}", HEX[:32]),
    ("ACME_KEY={}", HEX[:32]),
    ("AccountName=a;AccountKey={};", BODY + "+/=="),
    ("https://example.com/v1?key={}&a=1", BODY[:24]),
    ("postgres://bob:{}@db/x", "open/sesame"),
    ("-----BEGIN RSA PRIVATE KEY-----\\n" + BODY + "\\n{}\\n-----END RSA PRIVATE KEY-----", HEX),
    ("api_key: str = '{}'", "opensesame"),
    ("curl -u bob:{} example.com", "opensesame"),
    ("gsk_{}", BODY),
    ("%env TRACKING_PASSWORD {}", "opensesame"),
    ("ENV ROOT_PASSWORD {}", "opensesame"),
    ("set -x PGPASSWORD {}", "opensesame"),
    ('setx ACME_KEY "{}"', BODY),
    ('{{"name": "DB_PASSWORD", "value": "{}"}}', "opensesame"),
    ('conf.set("fs.s3a.secret.key", "{}")', BODY),
    ("get(url, auth=('bob', '{}'))", "opensesame"),
    ("HTTPBasicAuth(user, '{}')", "opensesame"),
    ("Cookie: theme=dark; session={}", BODY),
    ("mysql -u root -p{} db", "opensesame"),
    ("redis-cli -h cache -a {}", "opensesame"),
    ("podman login registry.example -u bob -p {}", "opensesame"),
    ("https://discord.com/api/webhooks/1234/{}", BODY),
    ("https://api.telegram.org/bot123456789:AA{}/send", BODY[:33]),
    ("SG.{}", f"{BODY[:22]}.{BODY}abc"),
    ("my password is {} and it fails", "opensesame7"),
    ("smtp.login(sender, '{}')", "opensesame"),
    ("client-key-data: {}", BODY),
    ("数据库密码: {}", "opensesame"),
    ("my token is {}", BODY),
]


@pytest.mark.parametrize(("template", "secret"), SECRETS)
def test_a_secret_is_nowhere_in_the_report(template, secret):
    said = template.format(secret)
    coloured = said.replace(secret, f"{secret[:5]}\x1b[1m{secret[5:]}")
    text = f'UserWarning: {said}\nTraceback (most recent call last):\n  File "a.py", line 1, in f\n    f("{said}")\n'
    report = read_text(f"{text}OSError: refused {coloured}", title=said)
    assert "[redacted]" in report.failure.message
    assert secret[-6:] not in repr(report)


@pytest.mark.parametrize(("template", "secret"), SECRETS)
def test_redacting_twice_changes_nothing(template, secret):
    once = redact(template.format(secret))
    assert secret[-6:] not in once
    assert redact(once) == once


@pytest.mark.parametrize("at", range(1, 37))
def test_a_token_is_redacted_wherever_a_terminal_wraps_it(at):
    token = "hf_" + "qWeRtYuIoPaSdFgHjKlZxCvBnMqWeRtYuI"
    assert redact(f"using {token[:at]}\n{token[at:]}\nValueError: no") == "using [redacted]\nValueError: no"


def test_a_wrapped_value_is_redacted_whole():
    assert redact(f"KAGGLE_KEY={HEX[:20]}\n{HEX[8:20]}\nOSError: no") == "KAGGLE_KEY=[redacted]\nOSError: no"


def test_a_value_is_known_by_the_name_on_the_line_before():
    assert redact("- name: DB_PASSWORD\n  value: opensesame\n") == "- name: DB_PASSWORD\n  value: [redacted]\n"


def test_exact_reading_keeps_names_but_no_secret():
    text = f"OSError: no /home/marta/a.json for marta@n1 with hf_{BODY}"
    exact, public = read_text(text, exact=True).failure, read_text(text).failure
    assert exact.message == "no /home/marta/a.json for marta@n1 with [redacted]"
    assert "marta" not in public.message and exact.fingerprint == public.fingerprint


@pytest.mark.parametrize("code", [r'split(r"\[INST\]")', 'f("<b>a</b><br>&amp;")', r'f("a\_b\*")'])
def test_source_lines_and_paths_stay_as_written(code):
    path = r"~\env\site-packages\torch\_tensor.py"
    text = f'Traceback (most recent call last):\n  File "{path}", line 1, in f\n    {code}\nKeyError: 1'
    frame = read_text(text).failure.frames[0]
    assert (frame.path, frame.code) == (path, code)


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
        "pad_token: '[PAD]', max_tokens=128, tokenizer.pad_token = tokenizer.eos_token",
        "sorted(rows, key=lambda row: row[0])",
        "KeyError: 'model.layers.10.self_attn.q_proj.weight' key='model.layers.10.mlp.gate_proj.lora_A'",
        "KeyError: 'HF_TOKEN'",
        'TEXT_KEY = "sentence1"; RESPONSE_KEY = "### Response:"; columns = ["password", "username"]',
        'export HF_TOKEN=... HF_TOKEN=$HF_TOKEN token=True token=os.environ["HF_TOKEN"] HF_TOKEN=<your token>',
        "login(password=password, api_key=args.api_key, secret=None, token=get_token())",
        "PWD=/srv/job GOOGLE_APPLICATION_CREDENTIALS=/etc/job/key.json",
        "Invalid username or password. Wrong password: try again. The API key must be 40 characters long",
        "key: Qwen2VLForConditionalGeneration",
        "https://example.com:8080/users/list?a=b@c",
        "Please set DB_PASSWORD before you start. The password is incorrect. The token is expired",
        'frame.select("password", "username"); row.get("key", "sentence1"); mysql -u root -p db',
        "ssh login -v; docker run -p 8080:80 image; auth=(user, password)",
        "for key,value in rows: print(key, value=3)",
        "task-specific-adapter-for-question-answering",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text


def test_printable_drops_what_controls_a_terminal():
    assert printable("\x1b[31ma\x1b]8;;http://x\x07b\u202ec\x00\r\x9b2J\td\n") == "abc\td\n"
