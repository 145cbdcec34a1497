import pytest

from tests.support import triage


@pytest.mark.parametrize("group", [[], ["kb"], ["cache"], ["index"]])
def test_no_summary_is_cut_short(group):
    listing = triage(*group, "--help", COLUMNS=60).stdout.partition("Commands:")[2]
    assert listing.rstrip().endswith(".")
    assert "..." not in listing
