import numpy as np
import pandas as pd

scores = pd.DataFrame({"label": [0, 1, 1], "score": np.array([0.5, 1.0, 2.0])})
means = scores.groupby("label")["score"].mean()


def check():
    assert means.tolist() == [0.5, 1.5], "the compiled code gave wrong means"
