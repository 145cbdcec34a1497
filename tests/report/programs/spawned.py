import torch


def work(rank):
    torch.nn.Linear(4, 2)(torch.zeros(1, 3))


if __name__ == "__main__":
    torch.multiprocessing.spawn(work, nprocs=1)
