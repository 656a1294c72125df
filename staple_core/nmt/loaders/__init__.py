"""Loaders, which map the checkpoints of other toolkits onto our `Checkpoint`."""
