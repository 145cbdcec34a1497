"""Repairs of scripts that use torch alone."""

import pytest

from tests.fix.projects import added, repaired

pytestmark = pytest.mark.usefixtures("preloaded")


def test_a_loop_from_an_old_tutorial_is_repaired(project):
    script = """
    import numpy as np, torch
    loader = torch.utils.data.DataLoader(torch.from_numpy(np.random.rand(8, 3)), batch_size=4)
    net = torch.nn.Linear(3, 1)
    rows = iter(loader).next()
    out = net(rows.view(-1, 3))
    fit = torch.nn.BCEWithLogitsLoss()
    fit(out, torch.ones(4, 1, dtype=int))
    print(out.numpy(), net(rows))
    """
    result = repaired(project, script)
    assert result.outcome == "fixed", (result.left, result.diff)
    assert set(added(result)) == {
        "rows = next(iter(loader))",
        "out = net(rows.view(-1, 3).float())",
        "fit(out, torch.ones(4, 1, dtype=int).float())",
        "print(out.detach().numpy(), net(rows.float()))",
    }
