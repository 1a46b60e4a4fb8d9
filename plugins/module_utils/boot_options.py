"""Opt-in kernel arguments, through a drop-in for GRUB."""

from __future__ import annotations

import shutil
from pathlib import Path

from .changes import Changes, HostError
from .machine import read_text

DROP_IN = Path("/etc/default/grub.d/zz-baregpu.cfg")
CMDLINE = Path("/proc/cmdline")
MITIGATIONS_OFF = "mitigations=off"
IOMMU = {"unchanged": [], "off": ["intel_iommu=off", "amd_iommu=off"], "passthrough": ["iommu.passthrough=1"]}
# The running kernel has our arguments exactly when it has this one, whoever else sets the same.
MARK = "baregpu.options="


def configure(changes: Changes, mitigations: bool, iommu: str) -> list[str]:
    """Return what needs a reboot."""
    arguments = [*([] if mitigations else [MITIGATIONS_OFF]), *IOMMU[iommu]]
    mark = [MARK + ",".join(arguments).replace("=", ":")] if arguments else []
    if arguments and not shutil.which("update-grub"):
        raise HostError(f"This host does not boot by GRUB. Add {' '.join(arguments)} to its boot loader yourself.")
    line = " ".join([*arguments, *mark])
    text = f'GRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX {line}"\n' if arguments else ""
    changes.file_unless_empty(DROP_IN, text, then="grub")
    if changes.is_due("grub"):
        changes.run(["update-grub"])
        changes.settle("grub")
    running = [word for word in read_text(CMDLINE).split() if word.startswith(MARK)]
    return [] if running == mark else [f"to boot with {' '.join(arguments) or 'the default kernel arguments'}"]
