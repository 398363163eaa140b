"""Fits a line with DistributedDataParallel, and saves a checkpoint every ten steps.

FAULTS has a letter for each attempt: the last rank crashes (c), hangs (h) or kills the Convene of its host (l),
after the attempt's second checkpoint.
"""

import os
import signal
import socket
from pathlib import Path

import torch
import torch.distributed as dist

STEPS = 100
CHECKPOINT = Path("model.pt")


def inject_fault(attempt: int) -> None:
    fault = os.environ["FAULTS"][attempt : attempt + 1]
    if fault == "c":
        raise RuntimeError("a bad batch")
    if fault == "l":
        os.kill(os.getppid(), signal.SIGKILL)
    if fault:
        signal.pause()


def main() -> None:
    dist.init_process_group("gloo")
    rank, size = dist.get_rank(), dist.get_world_size()
    attempt = int(os.environ["TORCHELASTIC_RESTART_COUNT"])
    torch.manual_seed(0)
    model = torch.nn.Linear(1, 1)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.5)
    first = 0
    if CHECKPOINT.exists():
        first, weights, momentum = torch.load(CHECKPOINT)
        model.load_state_dict(weights)
        optimizer.load_state_dict(momentum)
    parallel = torch.nn.parallel.DistributedDataParallel(model)
    if rank == size - 1:
        print(f"attempt {attempt}: rank {rank} of {size} starts at step {first} on {socket.gethostname()}")
    for step in range(first + 1, STEPS + 1):
        x = torch.rand(8, 1, generator=torch.Generator().manual_seed(step * size + rank))
        optimizer.zero_grad()
        torch.nn.functional.mse_loss(parallel(x), 3 * x + 1).backward()
        optimizer.step()
        if step % 10 == 0 and rank == 0:
            torch.save((step, model.state_dict(), optimizer.state_dict()), "draft.pt")
            Path("draft.pt").rename(CHECKPOINT)
        if step == first + 25 and rank == size - 1:
            inject_fault(attempt)
    if rank == 0:
        print(f"slope {model.weight.item()!r}")
    dist.destroy_process_group()


main()
