"""Logs with no crash."""

import pytest

import triage
from tests.support import triage as run_triage
from triage.explainers.observed.metrics import trouble_in


def trainer(*steps, **more):
    rows = [{"loss": loss, "grad_norm": norm, "learning_rate": lr, **more} for loss, norm, lr in steps]
    return "\n".join(map(str, rows)) + "\n{'train_runtime': 3.1, 'train_loss': 0.4}"


NAN = float("nan")


@pytest.mark.parametrize(
    ("log", "symptom"),
    [
        (trainer((0.0, 0.0, 2e-5), (0.0, 0.0, 1e-5)), "zero-loss"),
        (trainer(("0", "0", "2e-05"), ("0", "0", "1e-05")), "zero-loss"),
        (trainer((2.1, 3.0, 3e-5), (0.0, NAN, 2e-5), (0.0, NAN, 1e-5)), "nan-loss"),
        (trainer((0.0, NAN, 2e-5)), "nan-loss"),
        (trainer((2.1, NAN, 1e-6), (1.9, NAN, 2e-6)), "nan-gradient"),
        (trainer((2.1, 0.0, 2e-5), (2.2, 0.0, 1e-5)), "zero-gradient"),
        (trainer(*[(0.0, 0.0, 1e-6)] * 3, reward_std=0.0), "equal-rewards"),
        ("step 1 loss=2.31\nstep 2 loss=nan\nstep 3 loss=nan", "nan-loss"),
        ("{'loss': 1.9}\n" + "{'loss': 0.0}\n" * 3, "nan-loss"),
        ("trainable params: 0 || all params: 124,734,720 || trainable%: 0.0000", "frozen"),
        (trainer((2.1, NAN, 0.0), (2.0, NAN, 0.0)), None),
        (trainer((2.1, NAN, 0.0), (2.0, NAN, 1e-6), (1.9, 4.0, 2e-6)), None),
        (trainer((2.1, 3.0, 2e-5), (0.0, 0.0, 1e-5)), None),
        (trainer((0.4, 1.0, 4e-5), (0.0001, 0.01, 3e-5), *[(0.0, 0.0, 1e-5)] * 3), None),
        (trainer(*[(0.0, 0.4, 1e-6)] * 3, reward_std=0.3), None),
        (trainer((2.1, 0.0, 2e-5), (0.9, 0.0, 1e-5)), None),
        ("loss = 0\nfor x in xs:\n    total_loss = 0.0\n    loss = 0", None),
        ("{'eval_loss': nan}\n{'eval_loss': nan}", None),
        ("Trainable params: 1,024\nNon-trainable params: 0", None),
        ("trainable params: 0 || all params: 9\ntrainable params: 4 || all params: 13", None),
    ],
)
def test_only_lasting_trouble_is_noticed(log, symptom):
    trouble = trouble_in(log)
    assert (trouble and trouble.symptom) == symptom


def test_the_causes_come_with_one_check_that_separates_them():
    answer = triage.explain(trainer((0.0, 0.0, 2e-5), (0.0, 0.0, 1e-5)), verify=False)
    assert answer.verdict == "ambiguous"
    assert len({match.question.check for match in answer.matches}) == 1
    assert len({match.question.means for match in answer.matches}) == 3
    assert "No crash found" not in triage.to_markdown(answer)


def test_run_reads_the_log_of_a_job_that_went_wrong_late():
    done = run_triage("run", "--", "echo", "loss=2.3\nloss=nan\nloss=nan")
    assert done.returncode == 0
    assert "The loss is NaN" in done.stderr
