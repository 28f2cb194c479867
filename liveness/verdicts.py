"""The rules that join a classifier's opinion to the relief test: nothing is live without depth."""

from dataclasses import replace

from .faces.face import Face
from .relief import Relief


def by_relief(face: Face, relief: Relief) -> Face:
    """Return the face with the relief test's own verdict."""
    return replace(
        face,
        verdict=relief.verdict,
        score=relief.margin,
        reason=relief.reason,
        evidence=face.evidence | {"relief": relief},
    )


def by_agreement(judged: Face, relief: Relief) -> Face:
    """Return the relief test's verdict, but live only if the classifier said so too."""
    face = replace(by_relief(judged, relief), score=min(judged.score, relief.margin))
    if relief.verdict == "live" and judged.verdict != "live":
        reason = f"the tests disagree; take another picture: {judged.reason}, but {relief.reason}"
        return replace(face, verdict="undecided", reason=reason)
    return face


def backed_by_depth(judged: Face, relief: Relief) -> Face:
    """Return the classifier's score, and its verdict unless only one of the two says live."""
    agreed = (judged.verdict == "live") == (relief.verdict == "live")
    face = judged if agreed else by_agreement(judged, relief)
    return replace(face, score=judged.score, evidence=judged.evidence | {"relief": relief})
