"""Self-contained HTML pages."""

from typing import Any

import jinja2


def render_page(template: str, **values: Any) -> str:
    """Fill in one of the package's templates. Every value is escaped.

    Examples
    --------
    >>> render_page("base.html").splitlines()[0]
    '<!doctype html>'
    """
    return "".join(stream_page(template, **values))


def stream_page(template: str, **values: Any) -> jinja2.environment.TemplateStream:
    """Do as `render_page`, piece by piece, for pages that grow with the number of inputs."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    return environment.get_template(template).stream(values)
