import multiprocessing

import torch


def total(count):
    return torch.ones(count, device="cuda").sum().item()


if __name__ == "__main__":
    in_parent = total(3)
    with multiprocessing.Pool(1) as pool:
        in_worker = pool.apply(total, (3,))


def check():
    assert in_worker == in_parent == 3, "the worker's result differs"
