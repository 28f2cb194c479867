from .detections import detection_line, write_detections
from .evidence import annotated, save_evidence
from .pages import render_page

__all__ = ["annotated", "detection_line", "render_page", "save_evidence", "write_detections"]
