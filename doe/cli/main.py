"""The `doe` command: gathers the subcommands, and turns errors into messages and exit statuses."""

from importlib import import_module
from keyword import iskeyword
from typing import Any

import click

from doe import __version__
from doe.cli.startup import prepare_process
from doe.cli.streams import harden_streams
from doe.errors import NEEDS_LINUX, DoeError, InputError

COMMANDS = ("compare", "init", "doctor", "plan", "run", "analyze", "report", "import", "predict", "tune", "efficiency")
"""Each has a module of its name in this folder."""
INTERRUPTED = 130


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        """Load just that command; or, for a mistyped name, all those that click may suggest."""
        for name in [cmd_name] if cmd_name in COMMANDS else COMMANDS:
            self.add_command(import_module(f"doe.cli.{name}_" if iskeyword(name) else f"doe.cli.{name}").command)
        return super().get_command(ctx, cmd_name)

    def main(self, *args: Any, **options: Any) -> Any:
        harden_streams()
        return super().main(*args, **options)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when a pager closes.
        except (DoeError, OSError) as error:
            click.echo(f"error: {error}", err=True)
            ctx.exit(error.exit_status if isinstance(error, DoeError) else DoeError.exit_status)
        except UnicodeEncodeError as error:
            click.echo(f"error: {_unwritable(error)}", err=True)
            ctx.exit(InputError.exit_status)
        except ModuleNotFoundError as error:
            if error.name not in ("fcntl", "resource"):
                raise
            raise click.UsageError(NEEDS_LINUX) from None
        except KeyboardInterrupt:
            click.echo("interrupted", err=True)
            ctx.exit(INTERRUPTED)


def _unwritable(error: UnicodeEncodeError) -> str:
    """Only the letters at fault are quoted: the text around them may be the environment."""
    letters = error.object[error.start : error.end]
    if error.reason == "surrogates not allowed":
        return f"a name holds bytes that are not UTF-8 ({letters!a}). Rename the file or its folder."
    return f"the locale's {error.encoding} cannot hold {letters!a}. Set PYTHONUTF8=1, or use a UTF-8 locale."


@click.group(
    "doe",
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="doe")
@click.pass_context
def main(context: click.Context) -> None:
    """Find which factors make a program slow, and why."""
    prepare_process(context.invoked_subcommand)
