from pathlib import Path

from tensorboardX import SummaryWriter

with SummaryWriter("runs") as writer:
    writer.add_scalar("train/loss", 0.5, global_step=1)


def check():
    (events,) = Path("runs").iterdir()
    assert b"train/loss" in events.read_bytes(), "the scalar was not written"
