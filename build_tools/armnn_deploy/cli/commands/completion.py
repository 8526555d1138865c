import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

_SHELLS = {shell.name: shell for shell in (BashComplete, ZshComplete, FishComplete)}


@click.command("completion")
@click.argument("shell", type=click.Choice(list(_SHELLS), case_sensitive=False))
@click.pass_context
def command(ctx: click.Context, shell: str) -> None:
    """Print the script that makes Tab complete commands, options and boards.

    \b
    Example:
      eval "$(armnn-deploy completion bash)"
      armnn-deploy completion fish > ~/.config/fish/completions/armnn-deploy.fish
    """
    tool = ctx.find_root().command
    click.echo(_SHELLS[shell](tool, {}, "armnn-deploy", "_ARMNN_DEPLOY_COMPLETE").source())
