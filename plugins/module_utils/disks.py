"""Local file systems and unused disks, with their sizes."""

from __future__ import annotations

import contextlib
import json
import os
import re
from typing import Any

from .changes import Changes
from .machine import read_text

# Only local kinds, because asking a network or FUSE mount for its size can hang.
LOCAL_KINDS = ("ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs")
EXPORT_TABLE = "/var/lib/nfs/etab"
# k0s has kubelet's folder in its own, unless told otherwise.
NO_DISK = re.compile(r"/run/|/var/lib/kubelet/|.*/kubelet/(pods|plugins)/")


def unescaped(field: str) -> str:
    """Of fstab, the mount table or the export table."""
    return re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), field)


def exports_in(table: str) -> list[dict[str, Any]]:
    rows = re.findall(r"(?m)^(\S+)\s+([^\s(]+)\((.*)\)$", table)
    return [
        {"path": unescaped(path), "client": client, "options": options.split(",")} for path, client, options in rows
    ]


def file_systems() -> list[dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {}
    for device, escaped, kind, *_ in map(str.split, read_text("/proc/self/mounts").splitlines()):
        mount = unescaped(escaped)
        if (kind in LOCAL_KINDS or mount == "/") and not NO_DISK.match(mount):
            # It may have gone since, or lie hidden under a later mount.
            with contextlib.suppress(FileNotFoundError):
                size = os.statvfs(mount)
                gib = {"size_gib": size.f_blocks * size.f_frsize >> 30, "free_gib": size.f_bavail * size.f_frsize >> 30}
                found[mount] = {"mount": mount, "device": device, **gib}
    return list(found.values())


def _in_use(device: dict[str, Any]) -> bool:
    return (
        bool(device["mountpoint"]) or device["fstype"] == "zfs_member" or any(map(_in_use, device.get("children", [])))
    )


def unmounted(changes: Changes) -> list[dict[str, Any]]:
    status, listing = changes.attempt(["lsblk", "--json", "--bytes", "--output=NAME,SIZE,TYPE,FSTYPE,MOUNTPOINT"])
    disks = [] if status else [device for device in json.loads(listing)["blockdevices"] if device["type"] == "disk"]
    return [
        {"device": f"/dev/{disk['name']}", "size_gib": int(disk["size"] or 0) >> 30}
        for disk in disks
        if not _in_use(disk)
    ]
