"""The ``liveness`` command."""

import click

import lightfield as lf

from .demo import demo
from .detect import detect
from .evaluate import evaluate
from .manifest import manifest
from .pairs import pairs
from .simulate import simulate
from .train import train


@click.group(
    cls=lf.terminal.Group, commands=[demo, detect, pairs, simulate, manifest, train, evaluate]
)
def main() -> None:
    """Find faces in light fields and focal stacks, and tell live ones from prints and screens.

    Start with `liveness demo`.
    """
