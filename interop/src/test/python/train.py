"""Fits a line with Lightning on 2 hosts of 2 ranks. Each rank prints its result."""

import os
import socket

import pytorch_lightning as lightning
import torch
from torch.utils.data import DataLoader, TensorDataset


class Line(lightning.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        self.slope = torch.nn.Parameter(torch.zeros(1))

    def training_step(self, batch: list[torch.Tensor]) -> torch.Tensor:
        x, y = batch
        return ((self.slope * x - y) ** 2).mean()

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.SGD(self.parameters(), lr=0.5)


def main() -> None:
    x = torch.linspace(-1, 1, 32)
    # The best slope is 3 for all points together, but not for one rank's quarter.
    y = 3 * x + x**2
    model = Line()
    trainer = lightning.Trainer(
        accelerator="cpu",
        strategy="ddp",
        num_nodes=2,
        devices=2,
        max_epochs=30,
        barebones=True,
    )
    trainer.fit(model, DataLoader(TensorDataset(x, y), batch_size=8))
    line = (
        f"rank {trainer.global_rank} of {torch.distributed.get_world_size()} on {socket.gethostname()},"
        f" node {trainer.node_rank}, local {trainer.local_rank}: {trainer.global_step} steps,"
        f" slope {model.slope.item():.3f}, by {type(trainer.strategy.cluster_environment).__name__}\n"
    )
    os.write(1, line.encode())


if __name__ == "__main__":
    main()
