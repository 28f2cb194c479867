"""The methods that ``--method`` names. The commands read this table, so it imports nothing."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Method:
    """A choice of cues.

    Attributes
    ----------
    cues : tuple of str
        The rows of `liveness.cues.CUES` that ``train`` fits and weighs.
    shipped : str
        The package's own model file for the method, if it has one.
    """

    cues: tuple[str, ...]
    shipped: str = ""


METHODS = {
    "lfhog": Method(("lfhog",), shipped="lfhog.npz"),
    "paper": Method((), shipped="paper.npz"),
    "defocus": Method(("defocus", "blur"), shipped="defocus.npz"),
    "combined": Method(("lfhog", "defocus", "blur", "texture", "likeness", "colour")),
}
TRAINABLE = [name for name, method in METHODS.items() if method.cues]


def cues_of(method: str) -> tuple[str, ...]:
    """Return the cues that a method trains.

    Examples
    --------
    >>> cues_of("defocus")
    ('defocus', 'blur')
    """
    if method not in TRAINABLE:
        raise ValueError(f"method is {method!r}; choose one of {', '.join(TRAINABLE)}.")
    return METHODS[method].cues
