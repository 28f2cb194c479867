"""The ``lightfield`` command."""

import click

from ..terminal import Group
from .convert import convert
from .decode import decode
from .depth import depth
from .export import export
from .info import info
from .refocus import refocus
from .view import view


@click.group(cls=Group, commands=[info, export, decode, convert, depth, refocus, view])
def main() -> None:
    """Develop and decode Lytro pictures, estimate their depth, refocus them and look at them."""
