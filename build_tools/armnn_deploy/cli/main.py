"""The `armnn-deploy` command, and the one place where exceptions become messages."""

import importlib
import pkgutil
import sys
from typing import Any, NoReturn

import click

from armnn_deploy.base.errors import DeployError, InputError
from armnn_deploy.base.files import is_disk_full
from armnn_deploy.cli import commands

_INTERRUPTED = 130


class _Commands(click.Group):
    """Each module in `commands` defines `command`, and is imported only when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = pkgutil.iter_modules(commands.__path__)
        return sorted(module.name.replace("_", "-") for module in modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = importlib.import_module(f"{commands.__name__}.{cmd_name.replace('-', '_')}")
        command: click.Command = module.command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except DeployError as error:
            _fail(error)
        except BrokenPipeError:
            raise  # click ends quietly when the reader of a pipe has gone
        except OSError as error:
            _fail(_explain(error))
        except KeyboardInterrupt:
            click.echo("\nInterrupted. Finished work is kept: run the command again.", err=True)
            sys.exit(_INTERRUPTED)


def _explain(error: OSError) -> DeployError:
    message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    if is_disk_full(error):
        return InputError(
            f"the disk is full ({message})",
            "Free some space, or point ARMNN_DEPLOY_HOME or --out at another disk.",
        )
    return InputError(message, "Check the path and its permissions.")


def _fail(error: DeployError) -> NoReturn:
    click.echo(f"{click.style('error:', fg='red', bold=True)} {error.message}", err=True)
    if error.hint:
        click.echo(f"{click.style('hint:', fg='cyan')} {error.hint}", err=True)
    sys.exit(error.exit_status)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="armnn-deploy")
def main() -> None:
    """Build small static Arm NN programs, audit them and prove them under QEMU.

    Exit status: 0 all holds; 1 something was found wrong; 2 the call or its input is unusable.

    \b
    Example:
      armnn-deploy build --target armv7-wandboard --static
    """
