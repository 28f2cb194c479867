"""One task over many inputs: finding them, running, and keeping the outputs safe."""

from .ledger import claim, fingerprint
from .runner import Outcome, run
from .sources import Source, find_sources

__all__ = ["Outcome", "Source", "claim", "find_sources", "fingerprint", "run"]
