from random import Random

import pytest

from tests.fuzz.targets import TARGETS


@pytest.mark.parametrize("target", TARGETS)
def test_mutated_inputs_cause_no_fault(target):
    for number in range(60):
        TARGETS[target](Random(number))
