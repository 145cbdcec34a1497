"""Checks of token ids and their labels: what is masked, and how rows start and end."""

from __future__ import annotations

from collections import Counter
from itertools import groupby
from typing import Any

from . import tokenizers
from .alerts import Alerts
from .models import WatchedModel

IGNORED = -100
# One masked batch is normal. While the job runs a verdict needs this much, and half of it when the job has ended.
_BATCHES = 4
_ROWS = 8
_MOST_ROWS = 64


class Tokens:
    def __init__(self, model: WatchedModel, alerts: Alerts) -> None:
        self.core, self.alerts = model.core, alerts
        self.batches = self.masked_batches = self.masked_rows = 0
        self.lengths: list[int] = []
        self.last_ids: list[int] = []
        self.learned: set[int] = set()
        self.masked_endings: list[int] = []
        """For each row whose labels stop just short of its end, the first token that is left out."""
        self.masked_prompts = self.doubled = 0
        self.endings_judged = False
        self.labelled_rows = self.counted = 0
        self.fillers: Counter[int] = Counter()
        """By token, how often it is repeated at an end of a row's labels."""

    def see(self, tensors: dict[str, Any], ignored: int = IGNORED) -> bool:
        """True if the batch has no label at all."""
        labels, ids, mask = tensors["labels"], tensors.get("input_ids"), tensors.get("attention_mask")
        is_masked = bool((labels == ignored).all())
        self.batches += 1
        self.masked_batches += is_masked
        self.masked_rows += is_masked * (len(labels) if labels.dim() else 1)
        if labels.dim() == 2 and (self.core.get("is_causal") or self.core.get("is_seq2seq")):
            for targets in labels[: max(0, _MOST_ROWS - self.labelled_rows)].tolist():
                self._see_targets([target for target in targets if target != ignored])
        if ids is not None and ids.dim() == 2 and ids.shape == labels.shape:
            self.learned.update(labels[..., 1:].reshape(-1).tolist())
            wanted = max(0, _MOST_ROWS - len(self.lengths))
            masks = mask[:wanted].tolist() if mask is not None and mask.shape == ids.shape else None
            for number, (row, targets) in enumerate(zip(ids[:wanted].tolist(), labels[:wanted].tolist())):
                kept = [at for at, attended in enumerate(masks[number]) if attended] if masks else range(len(row))
                if len(kept) > 2:
                    self._see_row(row[kept[0] : kept[-1] + 1], targets[kept[0] : kept[-1] + 1], bool(masks))
        return is_masked

    def _see_targets(self, targets: list[int]) -> None:
        self.labelled_rows += 1
        self.counted += len(targets)
        runs = [(token, len(list(run))) for token, run in groupby(targets)]
        for token, length in runs[:1] + runs[1:][-1:]:
            self.fillers[token] += length - 1

    def _see_row(self, row: list[int], targets: list[int], has_mask: bool) -> None:
        self.lengths.append(len(row))
        self.last_ids.append(row[-1])
        # Without an attention mask, a masked end token may be padding. A chat template may add a newline after it.
        cuts = [at for at in (-1, -2) if has_mask and targets[at] == IGNORED != targets[at - 1]]
        self.masked_endings += [row[at] for at in cuts[:1]]
        self.masked_prompts += targets[1] == IGNORED and targets[-1] != IGNORED
        self.doubled += row[0] == row[1] == self.core.get("bos") != row[2]

    def judge(self, final: bool) -> None:
        batches, rows = (_BATCHES // 2, _ROWS // 2) if final else (_BATCHES, _ROWS)
        if self.masked_batches == self.batches >= batches and self.masked_rows >= rows:
            self._report_masked()
        for token, count in self.fillers.most_common(1) if self.labelled_rows >= rows else ():
            is_much = 4 * count > self.counted and "padding-in-labels" not in self.alerts.raised
            if is_much and any(
                tokenizers.special_ids(item).get("pad_token_id") == token for item in tokenizers.loaded()
            ):
                self.alerts.warn("padding-in-labels", share=100 * count // self.counted, id=token)
        if len(self.lengths) >= rows:
            if self.doubled == len(self.lengths):
                self.alerts.warn("bos-token-doubled", rows=self.doubled, id=self.core["bos"])
            if self.core.get("is_causal") and self.learned - {IGNORED} and not self.endings_judged:
                self._judge_endings()

    def _report_masked(self) -> None:
        lengths = self.lengths
        ended = any(last in self.core.get("ends", ()) for last in self.last_ids)
        if lengths and min(lengths) == max(lengths) and not ended:
            self.alerts.stop("labels-truncated-away", batches=self.batches, length=lengths[0])
        else:
            sizes = {"shortest": min(lengths), "longest": max(lengths)} if lengths else {}
            self.alerts.stop("labels-all-masked", batches=self.batches, **sizes)

    def _judge_endings(self) -> None:
        """Text that is cut into blocks has no ends to learn, so only whole rows count."""
        rows = len(self.lengths)
        is_masked = len(self.masked_endings) >= 0.75 * rows
        is_missing = self.masked_prompts == rows and len(set(self.lengths)) > 2
        if self.learned & self.core["ends"] or not (is_masked or is_missing):
            return
        self.endings_judged = True
        loaded = tokenizers.loaded()
        specials = [tokenizers.special_ids(tokenizer) for tokenizer in loaded]
        ends = (self.core["ends"] | {ids.get("eos_token_id") for ids in specials}) - {None}
        ending = [last for last in self.masked_endings if last in ends]
        if self.learned & ends or not ends:
            return
        if is_masked and len(ending) >= 0.75 * rows:
            shared = any(ids.get("pad_token_id") == ending[0] for ids in specials)
            self.alerts.warn("eos-token-masked", rows=len(ending), id=ending[0], is_pad=int(shared))
        elif is_missing and loaded:
            # A special token, or an ending that every answer shares, is the author's own stop sequence.
            has_special = any(self.learned & tokenizers.added_ids(tokenizer) for tokenizer in loaded)
            if not has_special and len(set(self.last_ids)) > 1:
                self.alerts.warn("eos-token-missing", rows=rows)
