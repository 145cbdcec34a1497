from pathlib import Path

from datasets import load_metric

# A metric script, as the Hub would serve it to either library.
metric_name = "accuracy.py"
Path(metric_name).write_text("""
import datasets

library = datasets if hasattr(datasets, "Metric") else __import__("evaluate")


class Accuracy(library.Metric):
    def _info(self):
        columns = {"predictions": datasets.Value("int32"), "references": datasets.Value("int32")}
        return library.MetricInfo(description="", citation="", features=datasets.Features(columns))

    def _compute(self, predictions, references):
        return {"accuracy": sum(a == b for a, b in zip(predictions, references)) / len(references)}
""")

metric = load_metric(metric_name)


def check():
    assert metric.compute(predictions=[1, 0, 1, 1], references=[1, 0, 0, 1]) == {"accuracy": 0.75}
