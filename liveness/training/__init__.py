"""Train and evaluate liveness models on captures that a manifest lists."""

from ..cues.learners import defocus_learner, radial_learner
from ..manifests import Row, read_manifest, write_manifest
from ..model import Model, load_model
from .evaluation import Evaluation, evaluate, write_report
from .fitting import fit_model, held_out_hter
from .metrics import equal_error_rate
from .protocols import Split, fold_splits, paper_splits
from .trainer import train

__all__ = [
    "Evaluation",
    "Model",
    "Row",
    "Split",
    "defocus_learner",
    "equal_error_rate",
    "evaluate",
    "fit_model",
    "fold_splits",
    "held_out_hter",
    "load_model",
    "paper_splits",
    "radial_learner",
    "read_manifest",
    "train",
    "write_manifest",
    "write_report",
]
