"""Write logs/ again, by running entries' repros and ordinary mistakes: python -m tests.snapshots.record"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from triage.kb.load import KnowledgeBase
from triage.settings import load_settings
from triage.verify.local import run_plan
from triage.verify.plan import whole_plans

LOGS = Path(__file__).with_name("logs")
REPROS = """
    pad-token-missing none-values-in-dataset special-token-id-none evaluation-strategy-renamed adamw-removed
    label-out-of-range num-items-in-batch process-group-missing torch-load-weights-only model-type-unknown
    sft-text-column-missing adapter-vocab-mismatch
"""
MISTAKES = {
    "import-forgotten": "model = PeftModel.from_pretrained(base, 'adapter')",
    "none-from-a-method": "rows = [3, 1, 2].sort()\nprint(rows[0])",
    "folder-missing": "open('results/run-1/metrics.json', 'w')",
    "module-missing": "import cv2",
    "interrupted": "import signal\n\nfor step in range(10):\n    signal.raise_signal(signal.SIGINT)",
    "flag-misspelt": "import argparse\n\nparser = argparse.ArgumentParser()\nparser.add_argument('--batch_size')\n"
    "parser.parse_args(['--batch-size', '8'])",
    "shapes-disagree": "import torch\n\nhead = torch.nn.Linear(768, 2)\nhead(torch.zeros(8, 384))",
    "checkpoint-has-a-prefix": "import torch\n\nmodel = torch.nn.Linear(2, 2)\n"
    "model.load_state_dict({f'module.{key}': value for key, value in model.state_dict().items()})",
    "column-misspelt": "from datasets import Dataset\n\nDataset.from_dict({'text': ['a']}).remove_columns('txt')",
    "name-removed": "from transformers import top_k_top_p_filtering",
    "own-class-with-a-known-name": "class User: ...\n\n\nuser = User()\nprint(user.is_pro)",
    "no-match-in-a-library": "from jinja2 import Template\n\nTemplate('{% for row in rows %}')",
    "no-match-in-the-standard-library": "import zlib\n\nzlib.decompress(b'weights')",
    "no-crash": "print({'loss': 2.31, 'epoch': 1.0})\nprint({'loss': 1.87, 'epoch': 2.0})",
}


def write(name, text):
    """With this machine's folders replaced."""
    text = re.sub(r"/[^\s\"'(]*/site-packages/", "/srv/env/lib/python3.11/site-packages/", text)
    text = re.sub(r"/[^\s\"'(]*/lib/python3\.\d+/(?!site-packages)", "/usr/lib/python3.11/", text)
    (LOGS / f"{name}.log").write_text(text)


def main():
    kb, settings = KnowledgeBase([]), load_settings(yes=True, device="cpu")
    for entry_id in REPROS.split():
        result = run_plan(whole_plans(kb.entry(entry_id), "cpu")[0], kb, settings)
        assert result.status == "reproduced", result
        write(entry_id, result.output)
    for name, script in MISTAKES.items():
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "train.py").write_text(script + "\n")
            done = subprocess.run(
                [sys.executable, "train.py"], cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
            )
            write(name, done.stdout.replace(folder, "/srv/job"))


if __name__ == "__main__":
    main()
