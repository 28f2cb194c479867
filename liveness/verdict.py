"""The one place where a face gets its verdict, for every method, model and command.

The rules:

1. The score is 0 or more exactly when the verdict is live.
2. No face is live if it was measured to be a sheet or hollow, or if its views or slices are copies
   of one picture.
3. A model asks for as much evidence of depth as its live training faces had.
4. Spoof needs evidence too. What cannot be measured is undecided.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Literal

from .faces.face import NO_EVIDENCE, Face, Verdict
from .relief import Relief

Basis = Literal["depth", "surface", "novelty"]
"""What a cue looks at: the face's depth, what it is made of, or how unusual it is."""

_COPIED = (
    "no evidence of depth: the views or slices differ only by noise, brightness or a shift; "
    "move closer, or record more of them"
)
_TOO_FLAT_TO_TELL = "through this camera's aperture a head looks flat too"


@dataclass(frozen=True)
class DepthFinding:
    """What was measured of a face's depth, as plain values.

    Attributes
    ----------
    verdict, margin, reason
        Those of the relief test. The margin is -1 without any relief, and 0 or more for a head.
    is_copied : bool
        Whether the views or slices are copies of one picture, as far as can be told.
    assumes_aperture : bool
        Whether the face is called a sheet only because a stack's aperture was assumed. Through a
        smaller one, a head would look as flat.
    numbers : dict
        The measurements, for `Face.evidence`.
    """

    verdict: Verdict
    margin: float
    reason: str
    is_copied: bool = False
    assumes_aperture: bool = False
    numbers: dict[str, float | None] = field(default_factory=dict)

    @classmethod
    def of(cls, relief: Relief, *, is_copied: bool, assumes_aperture: bool) -> "DepthFinding":
        """Return what a relief test found."""
        is_measured = math.isfinite(relief.error)
        numbers = {
            "relief": float(relief.amplitude) if is_measured else None,
            "relief_error": float(relief.error) if is_measured else None,
            "relief_margin": float(relief.margin),
            **relief.numbers,
        }
        margin = float(relief.margin)
        return cls(relief.verdict, margin, relief.reason, is_copied, assumes_aperture, numbers)


@dataclass(frozen=True)
class DepthDemand:
    """What a model expects of a live face's depth. The default is a measured head.

    Attributes
    ----------
    least_margin : float or None
        The least margin of the relief test: 0 for a head, and down to -1 for less. None if the
        live training faces had little relief.
    small_aperture : bool
        Whether live training faces looked flat in their stacks. The aperture is then known to be
        smaller than the relief test assumes, and flatness through it is no measurement.
    """

    least_margin: float | None = 0.0
    small_aperture: bool = False


NO_DEMAND = DepthDemand(least_margin=None)


@dataclass(frozen=True)
class Opinion:
    """What a model's cues make of a face. The default is that of a model without cues.

    Attributes
    ----------
    score : float
        0 or more if they accept it.
    scores : dict of str to float
        Each cue's own score.
    cue : str
        The title of the cue that did most to decide.
    basis : {"depth", "surface", "novelty"}
        What that cue looks at.
    """

    score: float = math.inf
    scores: dict[str, float] = field(default_factory=dict)
    cue: str = ""
    basis: Basis = "depth"

    @property
    def reason(self) -> str:
        """The opinion in words."""
        if self.basis == "novelty":
            return f"by {self.cue}, the face is unlike the live faces that the model learned from"
        sees = "a live face" if self.score >= 0 else "an attack"
        return f"{self.cue} sees {sees} (score {self.score:+.2f})"


def decide(face: Face, opinion: Opinion, depth: DepthFinding, demand: DepthDemand) -> Face:
    """Return `face` with its verdict, score, reason and evidence.

    Examples
    --------
    >>> face, keen = Face.from_box((0, 0, 99, 99)), Opinion(2.0, {"lfhog": 2.0}, "LFHoG")
    >>> sheet = DepthFinding("spoof", -1.0, "the face is a sheet")
    >>> judged = decide(face, keen, sheet, NO_DEMAND)
    >>> judged.verdict, judged.score
    ('spoof', -1.0)
    """
    if depth.assumes_aperture and demand.small_aperture:
        depth = replace(depth, verdict="undecided", reason=_TOO_FLAT_TO_TELL)
    surplus = _depth_surplus(depth, demand.least_margin)
    score = NO_EVIDENCE if math.isnan(opinion.score) else min(opinion.score, surplus)
    verdict: Verdict
    if score >= 0:
        verdict, reason = "live", _why_live(opinion, depth)
    elif depth.verdict == "spoof":
        verdict, reason = "spoof", depth.reason
    else:
        verdict, reason = _refusal(opinion, depth, has_enough_depth=surplus >= 0)
    evidence = {"scores": opinion.scores, **depth.numbers}
    return replace(face, verdict=verdict, score=score, reason=reason, evidence=evidence)


def _depth_surplus(depth: DepthFinding, least_margin: float | None) -> float:
    """Return by how much the evidence of depth exceeds what rules 2 and 3 ask for."""
    if depth.is_copied:
        return min(depth.margin, NO_EVIDENCE)
    if depth.verdict == "spoof":
        return depth.margin
    return math.inf if least_margin is None else depth.margin - least_margin


def _why_live(opinion: Opinion, depth: DepthFinding) -> str:
    if depth.verdict != "live":
        return (
            f"{opinion.reason}; accepted on that alone, without a measured relief, "
            "since the model was not trained to expect one"
        )
    return f"{depth.reason}, and {opinion.reason}" if opinion.cue else depth.reason


def _refusal(
    opinion: Opinion, depth: DepthFinding, *, has_enough_depth: bool
) -> tuple[Verdict, str]:
    """Apply rule 4 to a face that is not live, and was not measured to be a sheet."""
    if opinion.score < 0 and opinion.basis == "surface":
        return "spoof", opinion.reason
    if not has_enough_depth:
        # A cue for depth sees a sheet wherever it cannot measure, so its word is no evidence.
        return "undecided", _COPIED if depth.is_copied else depth.reason
    if math.isnan(opinion.score):
        return "undecided", "the model gave no score; the pictures may hold invalid values"
    if opinion.basis == "novelty":
        return "undecided", f"{opinion.reason}; if it is live, train on more like it"
    if depth.verdict == "live":
        reason = f"the tests disagree; take another picture: {opinion.reason}, but {depth.reason}"
        return "undecided", reason
    return "spoof", opinion.reason
