"""Mounts and exports, from their tables. A mount is touched only once its server has answered."""

from __future__ import annotations

import contextlib
import functools
import os
import re
import stat
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ..disks import EXPORT_TABLE, LOCAL_KINDS, exports_in, unescaped
from ..machine import read_record
from ..storage.layout import NFS_PORT, ROOT, UNION_SOURCE, VOLUME_FOLDERS
from ..storage.liveness import Liveness
from . import bounded, files
from .installation import K3S, Installation

NFS = ("nfs", "nfs4")
POOLS = ("fuse.mergerfs",)
# Programs mount and unmount here as they go.
MANAGED = (f"{ROOT}/", "/run/", "/var/lib/", "/var/snap/", "/snap/", "/tmp/", "/proc/", "/sys/", "/dev/")
TOUCH_SECONDS = 4
MOST_TOUCHED = 32
PROVISIONED = ("/opt/local-path-provisioner/pvc-*", f"{K3S}/storage/pvc-*")
DEVICE_FOLDERS = {"UUID": "by-uuid", "PARTUUID": "by-partuuid", "LABEL": "by-label"}


def _table(name: str) -> list[dict[str, Any]]:
    rows = [list(map(unescaped, line.split())) for line in files.settings(name).splitlines()]
    return [
        {"source": row[0], "target": row[1].rstrip("/") or "/", "kind": row[2], "options": "".join(row[3:4]).split(",")}
        for row in rows
        if len(row) > 2
    ]


def _server(mount: dict[str, Any]) -> tuple[str, int]:
    options = dict(option.partition("=")[::2] for option in mount["options"])
    port = NFS_PORT if options.get("proto", "").startswith("rdma") else int(options.get("port", 0)) or NFS_PORT
    return options.get("addr") or mount["source"].partition(":/")[0], port


def answers(server: tuple[str, int]) -> bool:
    liveness = Liveness(*server)
    liveness.probe()
    return liveness.answers


def _touch(target: str) -> str | None:
    try:
        os.statvfs(files.real(target))
    except PermissionError:
        return None
    except OSError as error:
        return error.strerror
    return None


def nfs() -> list[dict[str, Any]]:
    mounted = [each for each in _table("/proc/self/mounts") if each["kind"] in NFS]
    servers = sorted({_server(each) for each in mounted})
    with ThreadPoolExecutor(max(len(servers), 1)) as pool:
        alive = dict(zip(servers, pool.map(answers, servers)))
    living = {each["source"]: each["target"] for each in mounted if alive[_server(each)]}
    touches = {source: functools.partial(_touch, living[source]) for source in list(living)[:MOST_TOUCHED]}
    errors, hung = bounded.gather(touches, TOUCH_SECONDS)
    return [
        {
            "source": each["source"],
            "target": each["target"],
            "server": _server(each)[0],
            "hard": not {"soft", "softerr"} & set(each["options"]),
            "answers": alive[_server(each)],
            "problem": errors.get(each["source"]) or hung.get(each["source"]),
        }
        for each in mounted
    ]


def _is_absent(source: str) -> bool:
    kind, _, name = source.partition("=")
    device = f"/dev/disk/{DEVICE_FOLDERS[kind]}/{name.strip(chr(34))}" if kind in DEVICE_FOLDERS else source
    return bool(re.fullmatch(r"/dev/[\w/.:-]+", device)) and not files.exists(device)


def _pools(found: Installation, fstab: list[dict[str, Any]]) -> list[str]:
    """The branches of unions other than ours, as patterns."""
    given = [each["source"] for each in fstab if "mergerfs" in each["kind"]]
    for words in (each.words for each in found.processes if each.name == "mergerfs"):
        given += [word for word in words[1:] if word.startswith("/")][:1] if UNION_SOURCE not in "".join(words) else []
    return sorted({branch.partition("=")[0] for branches in given for branch in branches.split(":")})


def tables(found: Installation) -> dict[str, Any]:
    live, fstab = _table("/proc/self/mounts"), _table("/etc/fstab")
    units = files.matching("/etc/systemd/system/*.mount", "/usr/lib/systemd/system/*.mount")
    planned = {each["target"] for each in fstab if "noauto" not in each["options"]}
    planned |= {str(files.value(r"^Where=(.*)", files.text(unit))) for unit in units}
    automatic = tuple(f"{each['target']}/" for each in live if each["kind"] == "autofs")
    # ZFS mounts by itself, and a device that is mounted twice is a bind or a subvolume.
    first = {each["source"]: each for each in reversed(live) if each["kind"] in (*LOCAL_KINDS, *NFS, *POOLS)}
    data = [each for each in first.values() if each["kind"] != "zfs" and "/kubelet/" not in each["target"]]
    awaited = [each for each in fstab if not {"noauto", "nofail"} & set(each["options"]) and each["kind"] != "swap"]
    writable = {each["target"] for each in fstab if "ro" not in each["options"]}
    return {
        "unplanned": [
            each["target"]
            for each in data
            if each["target"] not in {"/", *planned} and not f"{each['target']}/".startswith(MANAGED + automatic)
        ],
        "absent_devices": [f"{each['source']} for {each['target']}" for each in awaited if _is_absent(each["source"])],
        "read_only": [each["target"] for each in data if "ro" in each["options"] and each["target"] in writable],
        "exports": exports_in(files.text(EXPORT_TABLE)),
        "branches": _pools(found, fstab),
    }


def _use(folder: str, deadline: float) -> dict[str, Any]:
    used, waiting, device = 0, [str(files.real(folder))], os.lstat(files.real(folder)).st_dev
    while waiting and time.monotonic() < deadline:
        # Files come and go while they are counted.
        with contextlib.suppress(OSError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                status = entry.stat(follow_symlinks=False)
                used += status.st_blocks * 512
                if stat.S_ISDIR(status.st_mode) and status.st_dev == device:
                    waiting.append(entry.path)
                if time.monotonic() > deadline:
                    return {"bytes": used, "whole": False}
    return {"bytes": used, "whole": not waiting}


def volume_use(storage_path: str, seconds: float) -> dict[str, dict[str, Any]]:
    """By folder. Each gets its share of the time that is left, so a huge one gives a lower bound."""
    path = (read_record("pool") or {}).get("path") or storage_path
    patterns = [*(f"{path}/{each}" for each in VOLUME_FOLDERS), f"{path}/export/*-pvc-*", *PROVISIONED]
    folders = [name for name in files.matching(*patterns) if stat.S_ISDIR(os.lstat(files.real(name)).st_mode)]
    end, found = time.monotonic() + seconds, {}
    for number, folder in enumerate(folders):
        found[folder] = _use(folder, time.monotonic() + (end - time.monotonic()) / (len(folders) - number))
    return found
