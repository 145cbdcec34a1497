import wave

import pyarrow as pa
from datasets import Audio, Dataset, DatasetInfo, Features

with wave.open("clip.wav", "wb") as clip:
    clip.setparams((1, 2, 16000, 0, "NONE", ""))
    clip.writeframes((8192).to_bytes(2, "little") * 1600)
table = pa.table({"audio": pa.array([{"path": "clip.wav"}], Audio.pa_type)})
dataset = Dataset(table, info=DatasetInfo(features=Features({"audio": Audio()})))

samples = dataset[0]["audio"]["array"]


def check():
    assert len(samples) == 1600 and abs(samples[0] - 0.25) < 1e-4, "the samples are not the clip's"
