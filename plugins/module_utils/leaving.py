"""Take the cluster off this host. Its files, backups, drivers and system settings stay."""

from __future__ import annotations

import json
import os
from ipaddress import IPv4Address, IPv4Network
from pathlib import Path
from typing import Any

from . import image_store, k0s, kubeadm, membership, restoring, systemd, teardown, timers
from .changes import DUE, Changes
from .machine import read_record
from .storage import cross_nfs, exports, layout

KUBELET = Path("/var/lib/kubelet")
OWN_UNITS = (
    "baregpu-pod-routes.service",
    "baregpu-service-route.service",
    "baregpu-nfs-guard.service",
    image_store.UNIT,
)
POOL_UNITS = (cross_nfs.SERVICE, *cross_nfs.UNION_UNITS)
# Named one by one, since the folder that holds them is the user's choice.
K0S_DATA = "bin containerd etcd helmhome konnectivity.conf kubelet kubelet.conf manifests pki worker-profile.yaml"
COMMON = """/var/log/pods /var/log/containers /var/lib/calico /var/lib/kube-router /run/baregpu/k0s-tokens
    /etc/cni/net.d/10-baregpu-routed.conflist /etc/cni/net.d/10-kuberouter.conflist /etc/cni/net.d/10-calico.conflist
    /etc/cni/net.d/calico-kubeconfig"""


def _is_k0s(record: dict[str, Any]) -> bool:
    return bool(record["cluster_provider"] == "k0s")


def _socket(record: dict[str, Any]) -> str:
    return "/run/k0s/containerd.sock" if _is_k0s(record) else kubeadm.SOCKET.removeprefix("unix://")


def _paths(record: dict[str, Any]) -> list[Path]:
    if _is_k0s(record):
        data = [Path(record["data_dir"], name) for name in K0S_DATA.split()]
        own = [*data, Path("/run/k0s"), k0s.CONFIG, k0s.LAST_GOOD, k0s.JOIN_TOKEN, k0s.FOUNDING, Path(k0s.PROGRAM)]
        # The next k0s may want another format.
        own += [k0s.DROP_IN, k0s.DROP_IN.with_name("nvidia.toml"), Path("/etc/k0s/containerd.toml")]
    else:
        programs = ("kubeadm", "kubelet", "kubectl") if record["controller"] else ("kubeadm", "kubelet")
        own = [Path("/etc/kubernetes"), *(kubeadm.PROGRAMS / name for name in programs)]
        own += [Path("/var/lib/etcd")] * record["controller"]
    return [KUBELET, *own, *map(Path, COMMON.split()), timers.PROGRAM, cross_nfs.PROGRAM, layout.RUNTIME]


def _stop(changes: Changes, record: dict[str, Any]) -> None:
    systemd.remove(changes, [*timers.UNITS, k0s.unit_of(record) if _is_k0s(record) else "kubelet.service"])
    teardown.end_pods(changes, _socket(record))
    teardown.unmount_below(changes, _paths(record))
    systemd.remove(changes, POOL_UNITS)
    teardown.unmount_below(changes, [Path(layout.ROOT)])


def _clear_network(changes: Changes, record: dict[str, Any]) -> None:
    """Another install would give this host another part of the range."""
    ranges = [IPv4Network(record[name]) for name in ("cluster_pod_subnet", "cluster_service_subnet")]

    def is_ours(address: str) -> bool:
        return any(IPv4Address(address) in each for each in ranges)

    def our_links(listing: str) -> list[str]:
        return [
            link["ifname"]
            for link in json.loads(listing)
            if any(is_ours(each["local"]) for each in link.get("addr_info", []) if "local" in each)
        ]

    show = ["-json", "-4", "address", "show"]
    # Podman and nerdctl name their namespaces in the same way.
    for namespace in (path.name for path in Path("/run/netns").glob("cni-*")):
        # A name whose namespace is gone cannot be entered.
        status, listing = changes.attempt(["ip", "-netns", namespace, *show])
        if not status and our_links(listing):
            changes.run(["ip", "netns", "delete", namespace])
    for name in our_links(changes.read(["ip", *show])):
        changes.run(["ip", "-4", "address", "flush", "dev", name])
        changes.attempt(["ip", "link", "delete", name])
    for each in ranges:
        changes.attempt(["ip", "route", "flush", "root", str(each)])
    for table in ("baregpu_pods", "baregpu_nfs"):
        changes.attempt(["nft", "delete", "table", "ip", table])
    for lease in Path("/var/lib/cni/networks").glob("*/[0-9]*.*.*.*"):
        if is_ours(lease.name):
            lease.unlink()


def _leave_pool(changes: Changes) -> None:
    """A host that holds files keeps its record of them. Our one NFS server need not be a node, and goes on."""
    pool = read_record("pool") or {}
    if pool.get("layout") == "cross_nfs":
        if changes.remove(exports.FILE):
            changes.run(["exportfs", "-r"])
        if not pool["path"]:
            changes.remove(layout.RECORD)
    if os.path.isfile(layout.ROOT):
        changes.remove(Path(layout.ROOT))


def _erase(changes: Changes, record: dict[str, Any]) -> None:
    if not changes.check_mode:
        if record["cluster_provider"] == "kubeadm" and (kubeadm.PROGRAMS / "kubeadm").exists():
            # Has containerd forget the pods. The check comes first, since this also empties kubelet's folder.
            teardown.refuse_mounts(_paths(record))
            Path(kubeadm.ADMIN_KUBECONFIG).unlink(missing_ok=True)
            changes.attempt(["kubeadm", "reset", "phase", "cleanup-node", f"--cri-socket={kubeadm.SOCKET}"])
        teardown.end_shims(_socket(record))
    systemd.remove(changes, OWN_UNITS)
    _leave_pool(changes)
    teardown.delete(changes, _paths(record))
    if not changes.check_mode:
        _clear_network(changes, record)
    for name in (k0s.STALE, k0s.unit_of(record), "certificates"):
        changes.remove(DUE / name)
    changes.remove(membership.MEMBER)


def converge(changes: Changes, params: dict[str, Any]) -> None:
    if record := membership.locked():
        teardown.refuse_to_cover(_paths(record), params["keep"])
        if not record.get("leaving"):
            membership.amend(changes, record, "is leaving", leaving=True)
        if params["state"] != "leaving":
            _stop(changes, record)
        if params["state"] == "erased":
            _erase(changes, record)
    if params["state"] == "erased":
        restoring.forget(changes)
