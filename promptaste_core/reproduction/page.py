"""Writing a reproduction: a file for each table and figure, and one page that holds them all."""

from base64 import b64encode
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from promptaste.files import atomic_path, write_text
from promptaste.reproduction.claims import NOISE, claims
from promptaste.reproduction.experiments import Outcomes
from promptaste.reproduction.figures import figures
from promptaste.reproduction.tables import tables
from promptaste.running.writer import write_csv

PAGE_FILE = "index.html"


def write_reproduction(results: Outcomes, folder: Path) -> Path:
    """Returns the page."""
    made_tables, pictures = tables(results), figures(results)
    for name, table in made_tables.items():
        write_csv(folder / f"{name}.csv", table.header, table.rows)
    for name, picture in pictures.items():
        with atomic_path(folder / f"{name}.png") as partial:
            partial.write_bytes(picture.png)
    environment = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
    page = environment.get_template("page.html.jinja").render(
        results=results,
        claims=claims(results),
        noise=NOISE,
        tables=made_tables.values(),
        pictures={picture.title: b64encode(picture.png).decode() for picture in pictures.values()},
    )
    write_text(folder / PAGE_FILE, page)
    return folder / PAGE_FILE
