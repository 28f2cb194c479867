"""Error rates on people whom a model has not met, and the report that shows them."""

from .report import write_report
from .results import Evaluation
from .run import evaluate

__all__ = ["Evaluation", "evaluate", "write_report"]
