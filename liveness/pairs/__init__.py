"""Two pictures of a face, focused on its nose and on its ears (Kim, Ban and Lee 2015)."""

from .export import Request, write_pairs
from .making import RULES, PairSource, Rule, defocus_pair, full_frames
from .pair import EYE_DISTANCE, EYE_ROW, SIZE, DefocusPair

__all__ = [
    "EYE_DISTANCE",
    "EYE_ROW",
    "RULES",
    "SIZE",
    "DefocusPair",
    "PairSource",
    "Request",
    "Rule",
    "defocus_pair",
    "full_frames",
    "write_pairs",
]
