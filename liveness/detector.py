"""The LFHoG detector: a linear SVM that tells live faces, spoofs and background apart."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Self

import numpy as np

import lightfield as lf

from .faces.face import Face
from .finding import find_faces, search_picture, shipped_finder
from .lfhog import (
    DepthGradient,
    Layout,
    Variant,
    describe,
    face_window,
    overlap,
    perceptual,
    scan_pyramid,
    suppress,
)
from .relief import Parallax, field_relief, measure_parallax
from .storage import SHIPPED, ModelFile
from .verdicts import backed_by_depth, by_agreement

CLASSES = ("live", "spoof", "background")
KIND = "lfhog detector"


@dataclass(eq=False)
class LFHoGDetector:
    """Finds faces in light fields and classes each at its own nose plane.

    With the default descriptor it is ready to use, with the shipped weights; `fit` replaces them.

    Parameters
    ----------
    scale_step : float
        The size of a pyramid level against the one before.
    stride : int
        Pixels between windows.
    window, cell, block, theta_bins, phi_bins : int
        The descriptor's geometry; see `liveness.lfhog.Layout`.
    dz : {"parallax", "symmetric", "published", "none"}
    step, gain : float
        How dz is made; see `liveness.lfhog.DepthGradient`.
    C : float
        The SVM's penalty.
    """

    scale_step: float = 0.7
    stride: int = 4
    window: int = 64
    cell: int = 8
    block: int = 3
    theta_bins: int = 4
    phi_bins: int = 16
    dz: Variant = "parallax"
    step: float = 0.25
    gain: float = 16.0
    C: float = 0.1

    def __post_init__(self) -> None:
        if not 0.3 <= self.scale_step <= 0.97:
            raise ValueError(f"scale_step is {self.scale_step}; use 0.3 to 0.97.")
        self.layout = Layout(
            self.window, self.cell, self.block, self.theta_bins, self.phi_bins, self.stride
        )
        self.gradient = DepthGradient(self.dz, self.step, self.gain)
        self.weights_: np.ndarray | None = None

    def fit(self, scenes: Iterable[tuple[lf.LightField, Sequence[Face]]]) -> Self:
        """Learn from fields, each with all its faces, whose verdicts are "live" or "spoof".

        Only one field is needed at a time, so `scenes` may be a generator that loads them.
        """
        descriptors, labels = [], []
        for field, known in scenes:
            for label, descriptor in self._examples(field, known):
                descriptors.append(descriptor)
                labels.append(label)
        return self.fit_descriptors(np.array(descriptors), labels)

    def _examples(
        self, field: lf.LightField, known: Sequence[Face]
    ) -> Iterator[tuple[str, np.ndarray]]:
        """Yield the labels and descriptors that a field teaches.

        Each face comes where it is and where the finder puts it. The background is the hardest
        negative: the window that the dense scan likes best among those that hold no face.
        """
        picture, finder = search_picture(field), shipped_finder()
        faces = [*known, *finder.align(picture, list(known))]
        boxes = np.array([face.box for face in known])
        others = [f for f in finder.propose(picture) if overlap(f.box, boxes).max(initial=0) < 0.2]
        labels = [*(face.verdict for face in [*known, *known]), "background"]
        for label, face in zip(labels, faces + others, strict=False):
            yield label, self.describe(field, measure_parallax(field, face))

    def fit_descriptors(self, descriptors: np.ndarray, labels: Sequence[str]) -> Self:
        """Learn from descriptors labelled "live", "spoof" or "background", one against the rest."""
        from sklearn.svm import LinearSVC

        if not {"live", "spoof"} <= set(labels) <= set(CLASSES):
            raise ValueError(f"labels are {sorted(set(labels))}; both live and spoof are needed.")
        mean = descriptors.mean(axis=0)
        self.weights_ = np.zeros((len(CLASSES), len(mean) + 1), np.float32)
        self.weights_[:, -1] = -np.inf
        for weights, name in zip(self.weights_, CLASSES, strict=True):
            if name in labels:
                svm = LinearSVC(
                    C=self.C, dual=True, tol=0.01, class_weight="balanced", random_state=0
                )
                svm.fit(descriptors - mean, np.equal(labels, name))
                weights[:] = np.r_[svm.coef_[0], svm.intercept_ - svm.coef_[0] @ mean]
        return self

    def describe(self, field: lf.LightField, parallax: Parallax) -> np.ndarray:
        """Return the descriptor of the face whose parallax was measured."""
        return describe(face_window(field, parallax, self.gradient, self.window), self.layout)

    def class_scores(self, descriptors: np.ndarray) -> np.ndarray:
        """Return the SVM's scores for live, spoof and background, along the last axis."""
        return descriptors @ self._weights[:, :-1].T + self._weights[:, -1]

    def detect(self, field: lf.LightField, *, agree: bool = True) -> list[Face]:
        """Return the faces in a field, from left to right, each judged as by `judge`."""
        faces = find_faces(field, scale_step=self.scale_step, stride=self.stride)
        return [self.judge(field, face, agree=agree) for face in faces]

    def judge(self, field: lf.LightField, face: Face, *, agree: bool = True) -> Face:
        """Return the face with a verdict.

        With `agree`, the relief test shares in every verdict and in the score. Without, they are
        LFHoG's alone, except that a face with no measurable depth is still not called live.
        """
        parallax = measure_parallax(field, face)
        judged = _classed(face, self.class_scores(self.describe(field, parallax)))
        return (by_agreement if agree else backed_by_depth)(judged, field_relief(parallax))

    def scan(self, field: lf.LightField, disparity: float) -> list[Face]:
        """Find and class faces in one step at one given nose plane, exactly as the paper does.

        The result is the SVM's raw opinion, which no relief test backs, so it is reported as the
        score and reason of undecided faces.
        """
        if self.dz == "parallax":
            raise ValueError('scan needs a detector fitted with dz="published" or "symmetric".')
        stack = lf.focal_stack(field, self.gradient.planes(field, disparity))
        slices = lf.color.to_grey(stack.images)
        nose, nearer, farther = perceptual(slices, 2 * float(slices.mean()))
        dz = self.gradient.from_slices(nose, nearer, farther)
        boxes, scores = scan_pyramid(nose, dz, self._weights[:, :-1], self.layout, self.scale_step)
        scores += self._weights[:, -1]
        lead = scores[:, :2].max(axis=1) - scores[:, 2].clip(0)
        boxes, scores, lead = boxes[lead > 0], scores[lead > 0], lead[lead > 0]
        kept = suppress(boxes, lead, 0.3, limit=len(boxes), of_smaller=True)
        faces = [_classed(Face.from_box(boxes[i].tolist()), scores[i]) for i in kept]
        return [replace(face, verdict="undecided") for face in faces]

    def save(self, path: lf.files.PathLike) -> None:
        """Write the settings and weights to a model file."""
        ModelFile(KIND, asdict(self), {"weights": self._weights}).save(path)

    @classmethod
    def load(cls, path: lf.files.PathLike = SHIPPED / "lfhog.npz") -> Self:
        """Read a detector that `save` wrote; by default the shipped one."""
        file = ModelFile.load(path, KIND)
        try:
            detector = cls(**file.settings)
            detector.weights_ = file.arrays["weights"].reshape(3, detector.layout.size + 1)
        except (KeyError, TypeError, ValueError) as error:
            raise lf.InputError(f"the detector's settings are damaged ({error}).", path) from error
        return detector

    @property
    def _weights(self) -> np.ndarray:
        if self.weights_ is not None:
            return self.weights_
        shipped = _shipped()
        same_layout = replace(self.layout, stride=shipped.stride) == shipped.layout
        if not same_layout or self.gradient != shipped.gradient:
            raise ValueError("the shipped weights are for the default descriptor; call fit first.")
        return shipped._weights


def _classed(face: Face, scores: np.ndarray) -> Face:
    score = float(scores[0] - scores[1:].max()) / 2
    reason = f"LFHoG sees {'a live face' if score > 0 else 'a picture'} (score {score:+.2f})"
    return replace(
        face,
        verdict="live" if score > 0 else "spoof",
        score=score,
        reason=reason,
        evidence={"LFHoG": score},
    )


@functools.cache
def _shipped() -> LFHoGDetector:
    return LFHoGDetector.load()
