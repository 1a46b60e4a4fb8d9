"""This host's NFS exports."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from .. import systemd
from ..changes import Changes, HostError
from ..disks import EXPORT_TABLE, exports_in
from ..machine import read_record, read_text
from .layout import path_problem

UNIT = "nfs-server.service"
FILE = Path("/etc/exports.d/baregpu.exports")
TABLE = Path(EXPORT_TABLE)
ROOT_FIX = "Take fsid=0 out of its exports, and let those clients mount the whole path."
NEW_SETTINGS = "nfs-server-settings"
# Read when the server starts. The stock 90 s would stall every client that long after each reboot.
SETTINGS = "[nfsd]\nlease-time=15\ngrace-time=15\nthreads=32\n"
DIRECTORIES_OPTION = {
    "type": "list",
    "elements": "dict",
    "default": [],
    "options": {
        "name": {"type": "str", "required": True},
        "path": {"type": "str", "required": True},
        "writable": {"type": "bool", "default": False},
    },
}


def check(paths: list[str], names: list[str], addresses: list[str]) -> None:
    """These values go into exports and mount options, where other characters would be syntax."""
    for problem in filter(None, map(path_problem, paths)):
        raise HostError(problem)
    for name in (name for name in names if not re.fullmatch(r"[a-z0-9][a-z0-9.-]*", name)):
        raise HostError(f"{name!r} must be a name of lower-case letters, digits, dots and dashes.")
    for address in (address for address in addresses if not re.fullmatch(r"\d+(\.\d+){3}", address)):
        raise HostError(f"{address!r} must be an IPv4 address.")


def root_problem() -> str | None:
    """An export with fsid=0 is the root of NFSv4 for all clients, and they then find no other by its own path."""
    roots = {each["path"] for each in exports_in(read_text(TABLE)) if "fsid=0" in each["options"]} - {"/"}
    return f"it exports {min(roots)} with fsid=0, which hides every other export from NFSv4" if roots else None


def _raise_refusals(changes: Changes, paths: list[str]) -> None:
    """The unit ignores them. A file system such as FUSE cannot be exported."""
    said = changes.attempt(["exportfs", "-r"])[1].splitlines()
    if refusals := [line for line in said if any(f" {path} " in line for path in paths)]:
        changes.make_due(UNIT)
        raise HostError(f"{refusals[0]}. Use a folder on a local disk.")


def refuse_to_lose_files(path: str | None, folder: str) -> None:
    """`folder` is what this host exports, or would export, under `path`."""
    stored = (read_record("pool") or {}).get("path")
    if stored and stored != path:
        raise HostError(f"This host holds shared files in {stored}, which would vanish. Put storage_path back.")
    if stored and not Path(folder).is_dir():
        raise HostError(f"{folder} is missing, and a new one would be empty. Mount the disk that holds it.")


def offer(changes: Changes, folder: str | None, directories: list[dict[str, Any]], clients: list[str]) -> None:
    for each in (each for each in directories if not Path(each["path"]).is_dir()):
        raise HostError(f"{each['path']} is no directory here. Correct the path of the dataset {each['name']}.")
    offered = {each["path"]: each["writable"] for each in directories} | ({folder: True} if folder else {})
    # mergerfs copies folders between branches as root, and databases chown theirs, so root cannot be squashed.
    options = {path: f"{'rw' if offered[path] else 'ro'},sync,no_subtree_check,no_root_squash" for path in offered}
    lines = [" ".join([path, *(f"{client}({options[path]})" for client in clients)]) for path in offered]
    # With no client named, a line would export to everyone.
    text = "".join(f"{line}\n" for line in lines if clients)
    changes.file(FILE, text, then=UNIT)
    changes.file(Path("/etc/nfs.conf.d/baregpu.conf"), SETTINGS, then=NEW_SETTINGS)
    if changes.is_due(NEW_SETTINGS):
        changes.make_due(UNIT)
    renewed = changes.is_due(UNIT) and not changes.check_mode
    systemd.ensure(changes, {UNIT: "restart" if changes.is_due(NEW_SETTINGS) else "reload"})
    changes.settle(NEW_SETTINGS)
    if renewed:
        _raise_refusals(changes, list(offered))
