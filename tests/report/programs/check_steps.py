import steps


def test_run():
    steps.run()
