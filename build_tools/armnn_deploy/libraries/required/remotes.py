"""Where required packages come from: the project's `remotes`, or else the user's own Conan's."""

import json
import os
import re
from hashlib import sha256
from pathlib import Path
from typing import Any

from armnn_deploy.base.errors import InputError
from armnn_deploy.base.files import write_atomically
from armnn_deploy.libraries.conan import Conan
from armnn_deploy.target.project import Project

_FOLDER = "local-recipes-index"
_LOGINS = (".conan.db", "credentials.json", "source_credentials.json")
_NETWORK = re.compile(r"^(?:core\.net\.|core\.sources:download_urls).*\n", re.MULTILINE)

Remote = dict[str, Any]
"""An entry of Conan's `remotes.json`."""


def give_remotes(conan: Conan, project: Project) -> list[str]:
    """Also the user's logins, proxies and certificates. Returns how messages name the remotes."""
    users = Path(os.environ.get("CONAN_HOME") or "~/.conan2").expanduser().absolute()
    for name in _LOGINS:
        (conan.home / name).unlink(missing_ok=True)
        if (users / name).is_file():
            (conan.home / name).symlink_to(users / name)
    if (users / "global.conf").is_file():
        ours, theirs = ((it / "global.conf").read_text("utf-8") for it in (conan.home, users))
        network = _NETWORK.findall(f"{theirs}\n")
        write_atomically(conan.home / "global.conf", "".join([ours, *network]))

    known = _configured(conan, users / "remotes.json")
    named = dict.fromkeys(project.settings.remotes)
    remotes = [_remote(it, known, project) for it in named] or known
    remotes = list({it["name"]: it for it in remotes if not it.get("disabled")}.values())
    write_atomically(conan.home / "remotes.json", '{"remotes": []}')
    for remote in remotes:
        if remote.get("remote_type") == _FOLDER:  # Conan prepares a small cache for each
            conan.run(
                "remote", "add", "--force", f"--type={_FOLDER}", remote["name"], remote["url"]
            )
    write_atomically(conan.home / "remotes.json", json.dumps({"remotes": remotes}))
    return [it["url"] if it.get("remote_type") == _FOLDER else it["name"] for it in remotes]


def _configured(conan: Conan, file: Path) -> list[Remote]:
    if not file.is_file():
        file = conan.home / "remotes.json"
        file.unlink()
        conan.run("remote", "list")  # writes Conan's default, and contacts nobody
    try:
        remotes = json.loads(file.read_bytes())["remotes"]
        return [{**it, "name": it["name"], "url": it["url"]} for it in remotes]
    except (ValueError, LookupError, TypeError) as error:
        message = f"{file} is not a list of Conan remotes"
        raise InputError(message, "Mend it, until `conan remote list` shows them.") from error


def _remote(entry: str, known: list[Remote], project: Project) -> Remote:
    for remote in known:
        if entry.rstrip("/") in (remote["name"], remote["url"].rstrip("/")):
            return {**remote, "disabled": False}
    if host := re.match(r"https?://(?:[^/@]*@)?([\w.-]+)", entry):
        return {"name": f"{host[1]}-{_short(entry)}", "url": entry, "verify_ssl": True}
    folder = (project.root / os.path.expanduser(entry)).resolve()  # noqa: PTH111
    if not (folder / "recipes").is_dir():
        raise InputError(
            f"{project.file}: remotes: {entry} is not a URL, nor a remote that Conan knows, and "
            f"there is no folder {folder / 'recipes'}",
            f"Conan knows: {', '.join(it['name'] for it in known) or 'none'}. A folder of recipes "
            "has recipes/NAME/config.yml in it.",
        )
    name = f"folder-{_short(str(folder))}"
    return {"name": name, "url": str(folder), "verify_ssl": True, "remote_type": _FOLDER}


def _short(text: str) -> str:
    return sha256(os.fsencode(text)).hexdigest()[:8]
