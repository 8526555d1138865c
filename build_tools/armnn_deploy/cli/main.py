"""The `armnn-deploy` command, and the one place where exceptions become messages."""

import gc
import importlib
import io
import logging
import pkgutil
import resource
import shlex
import sys
import tempfile
import traceback
from typing import Any, NoReturn

import click

from armnn_deploy.base.errors import DeployError, HostError, InputError
from armnn_deploy.base.files import is_disk_full
from armnn_deploy.base.process import LOG
from armnn_deploy.base.text import printable
from armnn_deploy.cli import commands

_INTERRUPTED = 130
_SHOWN = logging.StreamHandler()


def _show_commands(_ctx: click.Context, _param: click.Parameter, verbose: bool) -> None:
    if verbose:
        LOG.addHandler(_SHOWN)


def _with_verbose(command: click.Command) -> click.Command:
    """-v may come before or after the name of a command."""
    if _VERBOSE not in command.params:
        command.params.append(_VERBOSE)
    for each in command.commands.values() if isinstance(command, click.Group) else ():
        _with_verbose(each)
    return command


_VERBOSE = click.Option(
    ["-v", "--verbose"],
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_show_commands,
    help="Show each command as it is run, on standard error.",
)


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
        return _with_verbose(command)

    def invoke(self, ctx: click.Context) -> Any:
        # Tracing a fault crashes QEMU, LiteRT or the user's compiler many times over.
        resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
        # Reading archives makes millions of lasting objects, which the default would scan often.
        gc.set_threshold(100_000)
        history = io.StringIO()
        LOG.setLevel(logging.DEBUG)
        LOG.addHandler(logging.StreamHandler(history))
        try:
            return super().invoke(ctx)
        except DeployError as error:
            _fail(error)
        except (BrokenPipeError, click.ClickException, click.exceptions.Exit, click.Abort):
            raise  # click ends these itself: quietly, when the reader of a pipe has gone
        except OSError as error:
            _fail(_explain(error))
        except MemoryError:
            _fail(HostError("the machine is out of memory"))
        except KeyboardInterrupt:
            click.echo("\nInterrupted. Finished work is kept: run the command again.", err=True)
            sys.exit(_INTERRUPTED)
        except Exception as error:
            _fail(_our_bug(error, history.getvalue()))


def _our_bug(error: Exception, history: str) -> DeployError:
    from importlib.metadata import version

    heading = (
        f"armnn-deploy {version('armnn-deploy')}, Python {sys.version}\n$ {shlex.join(sys.argv)}\n"
    )
    text = f"{heading}{history}{traceback.format_exc()}"
    try:
        with tempfile.NamedTemporaryFile(suffix="-armnn-deploy.log", delete=False) as log:
            log.write(text.encode(errors="backslashreplace"))
    except OSError as trouble:  # the likelier cause of both
        return _explain(trouble)
    return InputError(
        f"this is a bug in armnn-deploy, and no fault of your files: {error!r}",
        f"Please report it, with the log {log.name}",
    )


def _explain(error: OSError) -> DeployError:
    message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    if is_disk_full(error):
        return InputError(
            f"the disk is full ({message})",
            "Free some space, or point TMPDIR, ARMNN_DEPLOY_HOME or --out at another disk.",
        )
    return InputError(message, "Check the path and its permissions.")


def _fail(error: DeployError) -> NoReturn:
    click.echo(f"{click.style('error:', fg='red', bold=True)} {printable(error.message)}", err=True)
    if error.hint:
        click.echo(f"{click.style('hint:', fg='cyan')} {printable(error.hint)}", err=True)
    sys.exit(error.exit_status)


@click.group(
    cls=_Commands, params=[_VERBOSE], context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="armnn-deploy")
def main() -> None:
    """Build small static Arm NN programs, audit them and prove them under QEMU.

    Exit status: 0 all holds; 1 something was found wrong; 2 the call or its input is unusable.

    \b
    Example:
      armnn-deploy build --target armv7-wandboard --static
    """
