"""The ``lightfield`` command."""

import click

from ..terminal import Group
from .convert import convert
from .decode import decode
from .depth import depth
from .info import info
from .refocus import refocus
from .view import view


@click.group(cls=Group, commands=[info, decode, convert, depth, refocus, view])
def main() -> None:
    """Decode Lytro pictures, estimate their depth, refocus them and look at them."""
