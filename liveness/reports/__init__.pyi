from .detections import add_detections, detection_line, write_detections
from .evidence import annotated, save_evidence
from .pages import render_page
from .summary import figures_of

__all__ = [
    "add_detections",
    "annotated",
    "detection_line",
    "figures_of",
    "render_page",
    "save_evidence",
    "write_detections",
]
