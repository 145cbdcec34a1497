from pathlib import Path

from diffusers import ConfigMixin


class Schedule(ConfigMixin):
    config_name = "scheduler_config.json"


Path("scheduler_config.json").write_text('{"num_train_timesteps": 10}')
config = Schedule.load_config(".")


def check():
    assert config["num_train_timesteps"] == 10
