"""The targets, on recorded crashes that the scoring was not fitted to."""

from benchmarks.tracker import REPOSITORY, recorded, rounds, trials, wrongly_linked
from triage.tracker.similarity import THRESHOLD


def test_duplicates_are_found_and_other_crashes_are_not_linked(pipeline):
    settings = pipeline.settings.model_copy(update={"trackers": (REPOSITORY,)})
    filed, asked = next(rounds(recorded()))
    held_out = [(bug, failure) for bug, failure in asked if bug.startswith("held_out/")]
    found = list(trials(filed, held_out, settings, pipeline.matcher.embed))
    firsts = [(trial.bug, bug) for trial in found for bug, _ in trial.links(THRESHOLD, duplicate=True)[:1]]
    assert len(found) > 60
    assert sum(wanted == linked for wanted, linked in firsts) >= 0.85 * len(found)
    assert len(wrongly_linked(found, THRESHOLD)) <= 0.03 * len(found)
