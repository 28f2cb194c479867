"""The recipe for the depth network: random scenes, cameras that see them, and training."""
