"""`--host` and what goes with it, for the commands that can run on a real board."""

import functools
import os
from collections.abc import Callable
from typing import Any

import click

from armnn_deploy.base.process import words_of
from armnn_deploy.device.ssh import Ssh


def _ssh(host: str, remote_dir: str, wrapper: str) -> Ssh:
    from armnn_deploy.target.tools import Tool, require_tools

    if len(host.split()) != 1 or host.strip().startswith("-"):
        raise click.BadParameter("write it as USER@HOST or USER@HOST:PORT.", param_hint="--host")
    client = words_of(os.environ.get("ARMNN_DEPLOY_SSH", ""), "ARMNN_DEPLOY_SSH") or ["ssh"]
    require_tools([Tool(client[0], "connects to the board", "openssh-client")])
    return Ssh(host.strip(), remote_dir, words_of(wrapper, "--wrapper"), client)


def host_options(command: Callable[..., None]) -> Callable[..., None]:
    """Passes `host`: an `Ssh`, or None where the emulator is to be used."""

    @click.option("--host", metavar="USER@HOST", help="Run on this board over ssh, not under QEMU.")
    @click.option("--remote-dir", metavar="DIR", help="With --host. Default: a folder in /tmp.")
    @click.option(
        "--wrapper",
        metavar="COMMAND",
        help='With --host: start the program through this, such as "taskset 1".',
    )
    @functools.wraps(command)
    def with_host(
        *, host: str | None, remote_dir: str | None, wrapper: str | None, **others: Any
    ) -> None:
        if host is None and (remote_dir or wrapper):
            raise click.UsageError("--remote-dir and --wrapper need a --host.")
        ssh = None if host is None else _ssh(host, remote_dir or "", wrapper or "")
        command(host=ssh, **others)

    return with_host
