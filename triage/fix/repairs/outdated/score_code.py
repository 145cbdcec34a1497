"""The usual metrics of `evaluate`, as code for a user's file. Each is a method of `LocalMetric`, with its keys."""

BASE = """
class LocalMetric:
    def __init__(self, path, config_name=None, **options):
        self.names, self.task = [path] if isinstance(path, str) else path, config_name
        self.predictions, self.references = [], []

    def add(self, prediction, reference):
        self.add_batch([prediction], [reference])

    def add_batch(self, predictions, references):
        for kept, values in ((self.predictions, predictions), (self.references, references)):
            kept += [value.tolist() if hasattr(value, "tolist") else value for value in values]

    def compute(self, predictions=(), references=(), **options):
        self.add_batch(predictions, references)
        given, self.predictions, self.references = (self.predictions, self.references), [], []
        first, *others = (getattr(self, name)(*given, **options) for name in self.names)
        return {key: value for scores in (first, *others) for key, value in scores.items()} if others else first
"""
_OF_SKLEARN = """
    def {name}(self, predictions, references, **options):
        from sklearn.metrics import {function}

        return {{"{name}": {function}(references, predictions{options})}}
"""
_OF_SCIPY = """
    def {name}(self, predictions, references, **options):
        from scipy.stats import {name}

        return {{"{name}": float({name}(references, predictions)[0])}}
"""
_ERROR_RATE = """
    def {name}(self, predictions, references, **options):
        errors = total = 0
        for given, wanted in zip(map({split}, predictions), map({split}, references)):
            costs = list(range(len(given) + 1))
            for row, item in enumerate(wanted, 1):
                above, costs = costs, [row]
                for at, other in enumerate(given):
                    costs.append(min(above[at] + (item != other), above[at + 1] + 1, costs[at] + 1))
            errors, total = errors + costs[-1], total + len(wanted)
        return errors / total
"""
_BLEU = r"""
    def {name}(self, predictions, references, max_order=4, **options):
        import collections, math, re

        def grams(text, n):
            words = re.findall(r"\w+|[^\w\s]", text) if isinstance(text, str) else text
            return collections.Counter(tuple(words[at : at + n]) for at in range(len(words) - n + 1))

        hits, totals, length = [0] * max_order, [0] * max_order, 0
        for given, wanted in zip(predictions, references):
            wanted, size = [wanted] if isinstance(wanted, str) else wanted, sum(grams(given, 1).values())
            length += min((sum(grams(text, 1).values()) for text in wanted), key=lambda other: abs(other - size))
            for n in range(max_order):
                allowed = collections.Counter()
                for text in wanted:
                    allowed |= grams(text, n + 1)
                hits[n] += sum((grams(given, n + 1) & allowed).values())
                totals[n] += sum(grams(given, n + 1).values())
        precisions = [{scale} * hit / max(total, 1) for hit, total in zip(hits, totals)]
        brevity = math.exp(min(0, 1 - length / max(totals[0], 1)))
        return {{"{key}": brevity * math.prod(precisions) ** (1 / max_order), "precisions": precisions}}
"""
_WRITTEN = {
    "glue": """
    def glue(self, predictions, references, **options):
        from scipy.stats import pearsonr, spearmanr
        from sklearn.metrics import accuracy_score, f1_score, matthews_corrcoef

        given = references, predictions
        if self.task == "stsb":
            return {"pearson": float(pearsonr(*given)[0]), "spearmanr": float(spearmanr(*given)[0])}
        if self.task == "cola":
            return {"matthews_correlation": matthews_corrcoef(*given)}
        paired = {"f1": f1_score(*given)} if self.task in ("mrpc", "qqp") else {}
        return {"accuracy": accuracy_score(*given), **paired}
""",
    "exact_match": """
    def exact_match(self, predictions, references, ignore_case=False):
        fold = str.lower if ignore_case else str
        return {"exact_match": sum(fold(a) == fold(b) for a, b in zip(predictions, references)) / len(references)}
""",
    "rouge": """
    def rouge(self, predictions, references, **options):
        import collections, re

        totals = dict.fromkeys(["rouge1", "rouge2", "rougeL"], 0.0)
        for pair in zip(predictions, references):
            given, wanted = (re.findall("[a-z0-9]+", str(text).lower()) for text in pair)
            for n in (1, 2):
                one, other = (collections.Counter(zip(*(w[at:] for at in range(n)))) for w in (given, wanted))
                totals[f"rouge{n}"] += 2 * sum((one & other).values()) / max(sum((one + other).values()), 1)
            common = [0] * (len(given) + 1)
            for word in wanted:
                above, common = common, [0]
                for at, item in enumerate(given):
                    common.append(above[at] + 1 if item == word else max(above[at + 1], common[at]))
            totals["rougeL"] += 2 * common[-1] / max(len(given) + len(wanted), 1)
        return {key: total / len(references) for key, total in {**totals, "rougeLsum": totals["rougeL"]}.items()}
""",
    "seqeval": """
    def seqeval(self, predictions, references, **options):
        def entities(rows):
            found = []
            for row, tags in enumerate(rows):
                for at, (before, tag) in enumerate(zip(["O", *tags], tags)):
                    if tag[0] in "IE" and before[0] in "BI" and before[2:] == tag[2:]:
                        found[-1] = (*found[-1][:3], at)
                    elif tag != "O":
                        found.append((tag[2:], row, at, at))
            return set(found)

        def scores(given, wanted):
            hits, sizes = len(given & wanted), (len(given), len(wanted), (len(given) + len(wanted)) / 2)
            return {key: hits / size if size else 0.0 for key, size in zip(("precision", "recall", "f1"), sizes)}

        given, wanted, result = entities(predictions), entities(references), {}
        for kind in {entity[0] for entity in given | wanted}:
            ours, theirs = ({entity for entity in side if entity[0] == kind} for side in (given, wanted))
            result[kind] = {**scores(ours, theirs), "number": len(theirs)}
        same = [one == other for pair in zip(predictions, references) for one, other in zip(*pair)]
        overall = {**scores(given, wanted), "accuracy": sum(same) / len(same)}
        return {**result, **{f"overall_{key}": value for key, value in overall.items()}}
""",
    "squad": r"""
    def squad(self, predictions, references, **options):
        import collections, re, string

        def words(text):
            text = text.lower().translate(str.maketrans("", "", string.punctuation))
            return re.sub(r"\b(a|an|the)\b", " ", text).split()

        answers, exact, f1 = {row["id"]: words(row["prediction_text"]) for row in predictions}, 0, 0
        for row in references:
            given, wanted = answers.get(row["id"], []), [words(text) for text in row["answers"]["text"]]
            shared = [sum((collections.Counter(given) & collections.Counter(one)).values()) for one in wanted]
            exact += given in wanted
            f1 += max(2 * count / max(len(given) + len(one), 1) for count, one in zip(shared, wanted))
        return {"exact_match": 100 * exact / len(references), "f1": 100 * f1 / len(references)}
""",
}
METHODS = {
    **{
        name: _OF_SKLEARN.format(name=name, function=function, options=options)
        for name, function, options in (
            ("accuracy", "accuracy_score", ""),
            ("f1", "f1_score", ", **options"),
            ("precision", "precision_score", ", **options"),
            ("recall", "recall_score", ", **options"),
            ("matthews_correlation", "matthews_corrcoef", ""),
            ("mse", "mean_squared_error", ", **options"),
            ("mae", "mean_absolute_error", ", **options"),
        )
    },
    **{name: _OF_SCIPY.format(name=name) for name in ("pearsonr", "spearmanr")},
    "bleu": _BLEU.format(name="bleu", key="bleu", scale=1),
    "sacrebleu": _BLEU.format(name="sacrebleu", key="score", scale=100),
    "wer": _ERROR_RATE.format(name="wer", split="str.split"),
    "cer": _ERROR_RATE.format(name="cer", split="str.strip"),
    **_WRITTEN,
}
DIFFERENCES = {
    "rouge": "Words are not stemmed and `rougeLsum` is `rougeL`, so ROUGE is not comparable with published figures.",
    **dict.fromkeys(
        ("bleu", "sacrebleu"), "BLEU splits words simply and is not smoothed, so it differs from published figures."
    ),
}
