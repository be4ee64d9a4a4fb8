"""The `promptaste` command. Each command imports what it needs, so that start-up is quick."""

import io
import os
import signal
import sys

import typer

from promptaste.deployments import cli_factory, cli_reviews, cli_service

app = typer.Typer(
    help="Name a domain, get an extractor of (aspect, opinion, polarity) triplets, and report on your reviews.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"max_content_width": 120},
)
for commands in (cli_factory, cli_reviews, cli_service):
    app.add_typer(commands.app)


def main() -> None:
    from promptaste.schemas.errors import PromptasteError

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    try:
        app()
    except BrokenPipeError:
        os._exit(0)
    except ModuleNotFoundError as error:
        sys.exit(f"Error: This needs {error.name}, which is not installed. `pip install .` installs everything.")
    except (PromptasteError, OSError) as error:
        from promptaste.deployments.terminal import printable

        sys.exit(f"Error: {printable(str(error))}")


if __name__ == "__main__":
    main()
