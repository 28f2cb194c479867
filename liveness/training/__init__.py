"""Train and evaluate liveness models on captures that a manifest lists."""

from ..manifests import Row, read_manifest, write_manifest
from .corpus import train
from .evaluation import evaluate
from .fitting import fit_model, held_out_hter
from .learners import defocus_learner, radial_learner
from .metrics import equal_error_rate
from .model import Model, load_model
from .protocols import Split, fold_splits, paper_splits
from .report import write_report
from .results import Evaluation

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
