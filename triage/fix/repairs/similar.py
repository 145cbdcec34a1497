"""Which of the names that exist was meant by one that does not."""

import difflib
import re
from collections.abc import Collection, Iterable

# Each group is one word. Its first is the spelling that is compared.
_SAME = """
    eval val valid validation dev evaluation evaluate; train training; test testing; num n nb number count; len length;
    max maximum; min minimum; data dataset ds db; loader dataloader dl; dir directory folder; path file filename;
    config cfg conf configuration setting; arg argument; label target y class; pred prediction logit; out output;
    in input; optimizer optim opt optimiser; tokenizer tok tokeniser; acc accuracy; dim size; checkpoint ckpt;
    build make create get format prepare; tokenized encoded tokenised processed; collator collate; fn func function;
    model net; col column field; source src; criterion loss; dataframe df frame; accumulation accum; grad gradient
"""
_SPELLING = {word: group.split()[0] for group in _SAME.split(";") for word in group.split()}
_SHORT = {"lr": "learning rate", "bs": "batch size", "bsz": "batch size", "wd": "weight decay"}
_FILLERS = set(re.findall(r"\w+", "num name path dir id is dim fn seq pretrained or data list score base"))
_OPPOSED = (
    {"train", "eval", "test"},
    {"min", "max"},
    {"in", "out"},
    {"encoder", "decoder"},
    {"encode", "decode"},
    {"micro", "macro"},
    {"tokenizer", "tokenized"},
    {"bos", "eos"},
    {"bf", "fp"},
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


def meant(wrong: str, names: Iterable[str], spare: Collection[str] = ()) -> str:
    """Empty unless one is clearly the nearest.

    `spare` are names that the user made and never reads. Such a name is likelier, so less likeness will do.
    """
    ranks = {name: _rank(wrong, name, name in spare) for name in names if name != wrong}
    ranked = sorted(
        (rank > 1 and name not in spare, rank, name not in spare, name) for name, rank in ranks.items() if rank
    )
    is_clear = ranked and (len(ranked) == 1 or ranked[0][:3] != ranked[1][:3])
    return ranked[0][-1] if is_clear else ""


def words(name: str) -> set[str]:
    spelt = (part for word in _WORD.findall(name) for part in _SHORT.get(word.lower(), word.lower()).split())
    single = (word if word in _SPELLING else re.sub(r"(?<=ss)es$|(?<=\w[^s])s$", "", word) for word in spelt)
    found = {_SPELLING.get(word, word) for word in single}
    return found - {"data"} if "loader" in found else found


def _rank(wrong: str, name: str, is_spare: bool) -> int:
    """From 1 for the most alike. 0 for a name that means something else."""
    one, other = (re.sub(r"[\W_]", "", item.lower()) for item in (wrong, name))
    if one == other:
        return 1
    first, second = words(wrong), words(name)
    is_opposed = any(first & group and second & group and first & group != second & group for group in _OPPOSED)
    numbers = [re.findall(r"\d+", item) for item in (wrong, name)]
    if is_opposed or (numbers[0] != numbers[1] and (all(numbers) or not is_spare)) or not (first and second):
        return 0
    if first == second:
        return 2
    if _is_typo(one, other):
        return 3
    is_part = first < second or second < first
    if is_part and first ^ second <= _FILLERS and (first & second - _FILLERS or is_spare):
        return 4 + ("num" in first ^ second)
    if not is_spare or (first - second) & {"eval", "test"} or ((second - first) & {"eval", "test"} and not is_part):
        return 0
    is_short = len(first) == len(second) and all(any(_abbreviates(a, b) for b in second) for a in first)
    is_short |= len(one) > 9 and difflib.SequenceMatcher(None, one, other).ratio() > 0.85
    return 6 if is_short else 7 if is_part else 8 if first - _FILLERS == second - _FILLERS and first & second else 0


def _abbreviates(one: str, other: str) -> bool:
    return one == other or (min(len(one), len(other)) >= 3 and (one.startswith(other) or other.startswith(one)))


def _is_typo(one: str, other: str) -> bool:
    """One letter added, dropped or changed, or two swapped."""
    if min(len(one), len(other)) < 3 + (len(one) == len(other)) or abs(len(one) - len(other)) > 1:
        return False
    at = next((at for at, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1]), -1)
    one, other = one[at:], other[at:]
    is_swapped = one[:2] == other[1::-1] and one[2:] == other[2:]
    return at < 0 or is_swapped or one[1:] in (other, other[1:]) or one == other[1:]
