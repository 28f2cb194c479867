"""``liveness manifest``."""

import os
import textwrap
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import lightfield as lf

if TYPE_CHECKING:
    from ..manifests import NamePattern, Row

_MOST_NAMED = 50


def _parse_pattern(_: Any, __: Any, text: str) -> "NamePattern":
    from ..manifests import NamePattern

    try:
        return NamePattern(text)
    except lf.InputError as error:
        raise click.BadParameter(error.cause) from None


@click.command()
@click.argument(
    "folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@click.option(
    "--pattern",
    required=True,
    callback=_parse_pattern,
    help='How the paths end, such as "LF_{attack}_{subject}_*" or "{subject}/{attack}/*".',
)
@click.option(
    "--live",
    multiple=True,
    metavar="NAME",
    help="The {attack} or {label} that means a live face; may be repeated.  [default: live]",
)
@click.option("--stack", is_flag=True, help="Folders hold focal slices, not views.")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    required=True,
    help="The CSV file to write.",
)
@lf.terminal.overwrite_option
def manifest(
    folder: Path,
    pattern: "NamePattern",
    live: tuple[str, ...],
    stack: bool,
    output: Path,
    overwrite: bool,
) -> None:
    """List a data set for `train` and `evaluate`, with labels from its names.

    DIR is searched at any depth. In the pattern, {subject} is who is shown and {attack} or {label}
    is what was presented. {split} and any other {name} fill that column, and * is anything.
    """
    from ..manifests import list_captures, write_manifest

    sources = _listable(lf.batch.find_sources([folder], stack=stack, calibrate=False), folder)
    listing = list_captures(sources, folder, pattern, live)
    with lf.batch.claim(
        output.parent,
        output.name,
        inputs=[None, *(source.path for source in sources)],
        command=f"manifest {os.path.relpath(folder, output.parent)}",  # It may have grown since.
        overwrite=overwrite,
    ) as draft:
        write_manifest(draft, listing.rows, folder=output.parent)
    lf.terminal.show(f"{lf.terminal.counted(len(listing.rows), 'capture')} in {output}")
    _show_counts(listing.rows)
    _name_unmatched(listing.unmatched)


def _listable(sources: "list[lf.batch.Source]", folder: Path) -> "list[lf.batch.Source]":
    """Return the sources that a manifest can list, and name the others."""
    kept = []
    for source in sources:
        if source.path == folder:
            cause = "it holds no series of captures; for focal slices, pass --stack."
            raise lf.InputError(cause, folder)
        if source.problem:
            lf.terminal.say(f"Left out {source.problem}")
        elif lf.files.as_text(source.path) != str(source.path):
            lf.terminal.say(f"Left out {source.path}: its name is not UTF-8; rename it.")
        else:
            kept.append(source)
    return kept


def _show_counts(rows: "list[Row]") -> None:
    spelling = {row.person: row.subject for row in rows}
    counts = {
        "Labels": Counter(row.label for row in rows),
        "Attacks": Counter(row.attack or "unnamed" for row in rows if row.label == "spoof"),
        "Splits": Counter(row.split for row in rows if row.split),
        f"People ({len(spelling)})": Counter(spelling[row.person] for row in rows),
    }
    for title, counter in counts.items():
        if counter:
            items = ", ".join(f"{name}={count}" for name, count in sorted(counter.items()))
            lf.terminal.show(textwrap.fill(f"{title}: {items}", 100, subsequent_indent="  "))


def _name_unmatched(paths: list[Path]) -> None:
    if paths:
        lf.terminal.say(f"{lf.terminal.counted(len(paths), 'capture')} did not match the pattern:")
    for path in paths[:_MOST_NAMED]:
        lf.terminal.say(f"  {path}")
    if len(paths) > _MOST_NAMED:
        lf.terminal.say(f"  and {len(paths) - _MOST_NAMED} more")
