"""Keep the clock in sync, with the time service that the host already has if there is one."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from . import apt, systemd
from .changes import Changes

PACKAGE = "systemd-timesyncd"
TIMESYNCD = "systemd-timesyncd.service"
CHRONY = "chrony.service"
OTHERS = (CHRONY, "ntpsec.service", "ntp.service", "openntpd.service")
DROP_IN = Path("/etc/systemd/timesyncd.conf.d/baregpu.conf")
CHRONY_SOURCES = Path("/etc/chrony/sources.d/baregpu.sources")


def other_service(changes: Changes) -> str | None:
    return next(
        (state["Id"] for state in systemd.show(changes, OTHERS).values() if state["LoadState"] == "loaded"), None
    )


def keep_in_sync(changes: Changes, servers: Sequence[str]) -> None:
    other, servers = other_service(changes), " ".join(servers).split()
    if other == CHRONY:
        # Beside NTS pools, such as Ubuntu's, chrony follows no plain server that is not required too.
        sources = "".join(f"server {name} iburst prefer require\n" for name in servers)
        changes.file_unless_empty(CHRONY_SOURCES, sources, then=other)
        systemd.ensure(changes, {other: "restart"})
    elif other:
        if servers:
            changes.module.warn(f"{other} keeps this host's time, so host_ntp_servers does not apply here.")
        systemd.ensure(changes, {other: "none"})
    else:
        changes.file_unless_empty(DROP_IN, f"[Time]\nNTP={' '.join(servers)}\n" if servers else "", then=TIMESYNCD)
        apt.install(changes, [PACKAGE])
        systemd.ensure(changes, {TIMESYNCD: "restart"})
