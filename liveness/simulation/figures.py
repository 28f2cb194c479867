"""Who is put in a scene and how, and the truth about them afterwards."""

from dataclasses import dataclass
from typing import Any

from ..faces.face import Face, Verdict
from .portraits import Portrait


@dataclass(frozen=True)
class Figure:
    """A portrait put in a scene, as a live head or as one of the `ATTACKS`.

    An attack shows a photograph of the same head, with its pose, glasses, hair and gloss.
    """

    portrait: Portrait
    center: tuple[float, float]
    """(x, y) of the point between the eyes."""
    width: float
    """Of the face, in pixels."""
    attack: str | None = None
    roll: float = 0.0
    """In degrees."""
    head: str = "scan"
    """The family of head shapes, one of `HEADS`."""
    size: float = 1.0
    """Against a face of 150 mm; a smaller one is nearer for the same `width`."""
    framed: bool = False
    """Show the photograph's own background, as a wall behind a head or a cut-out."""
    yaw: float = 0.0
    """Degrees by which the head turns from the portrait's own pose, to the picture's right."""
    pitch: float = 0.0
    """The same, downwards."""
    relief: float = 1.0
    """Scales the head's depth. A negative one makes a hollow face."""
    glasses: bool = False
    beard: bool = False
    fringe: bool = False
    skin: float = 0.3
    """The share of light that the portrait's skin reflects, which tells how strong the light is."""
    gloss: float = 0.0
    """The brightest highlight on the skin, as a share of white."""
    glare: float = 0.0
    """The same on a print, a screen or the lenses of glasses."""


@dataclass(frozen=True)
class Truth:
    """What a scene really holds at one face."""

    face: Face
    figure: Figure
    distance: float
    """To the nose, in millimetres."""
    nose_disparity: float
    ear_disparity: float
    """The mean of both sides, 1.25 eye distances from the middle."""

    @property
    def label(self) -> Verdict:
        """``"live"`` or ``"spoof"``."""
        return "spoof" if self.figure.attack else "live"

    @property
    def traits(self) -> dict[str, Any]:
        """What results can be grouped by. The angles include the portrait's own pose."""
        figure, (own_yaw, own_pitch) = self.figure, self.figure.portrait.pose
        names = "head", "skin", "glasses", "beard", "fringe", "relief", "gloss", "glare", "roll"
        traits = {name: getattr(figure, name) for name in names}
        return traits | {"yaw": own_yaw + figure.yaw, "pitch": own_pitch + figure.pitch}
