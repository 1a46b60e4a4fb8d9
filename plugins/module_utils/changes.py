"""The one gate through which modules change a host. It honours check mode and keeps the diff."""

from __future__ import annotations

import inspect
import os
import shlex
import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from .machine import STATE, local_folder

DUE = STATE / "due"


class HostError(Exception):
    """Its message gives the evidence and, where there is one, the fix."""

    def parts(self) -> tuple[str, str]:
        """The first sentence, and the rest."""
        evidence, _, fix = str(self).partition(". ")
        return evidence, fix


class Changes:
    def __init__(self, module: AnsibleModule) -> None:
        self.module = module
        self.check_mode: bool = module.check_mode
        self.actions: list[str] = []
        self.diffs: list[dict[str, str]] = []
        self._due: set[str] = set()

    def record(self, action: str, diff: dict[str, str] | None = None) -> bool:
        """Note a change, and return whether to make it."""
        self.actions.append(action)
        self.diffs.append(diff or {"prepared": f"{action}\n"})
        return not self.check_mode

    def attempt(self, command: Sequence[str], **options: Any) -> tuple[int, str]:
        """Run a command whose failure is an answer. Returns its status, and its errors too if it failed."""
        if not shutil.which(command[0]):
            return 127, f"{command[0]} is not installed"
        environment = {"LC_ALL": "C", **options.pop("environment", {})}
        status, output, errors = self.module.run_command(
            list(command), expand_user_and_vars=False, environ_update=environment, **options
        )
        return status, output + errors if status else output

    def read(self, command: Sequence[str], **options: Any) -> str:
        status, output = self.attempt(command, **options)
        if status:
            raise HostError(f"`{shlex.join(command)}` ended with status {status}:\n{output.strip()[-3000:]}")
        return output

    def run(self, command: Sequence[str], **options: Any) -> None:
        if self.record(f"run {shlex.join(command)}"):
            self.read(command, **options)

    def file(
        self, path: Path, content: str, mode: int | None = None, then: str | None = None, shown: bool = True
    ) -> bool:
        """Write a file atomically. `then` names a follow-up that stays due, across runs, until it is settled."""
        target = path.resolve()
        wanted = content.encode(errors="surrogateescape")
        before = target.read_bytes() if target.exists() else None
        old_mode = None if before is None else target.stat().st_mode & 0o7777
        mode = mode or old_mode or 0o644
        if before == wanted:
            if mode != old_mode and self.record(f"set the mode of {path} to {mode:04o}"):
                target.chmod(mode)
            return False
        diff = {"before_header": str(path), "after_header": str(path)}
        diff.update(before=(before or b"").decode(errors="replace"), after=wanted.decode(errors="replace"))
        if then:
            self.make_due(then)
        if self.record(f"write {path}", diff if shown and mode & 0o004 else None):
            self.replace(target, wanted, mode)
        return True

    def file_unless_empty(self, path: Path, content: str, then: str | None = None) -> bool:
        return self.file(path, content, then=then) if content else self.remove(path, then)

    def program(self, folder: Path, parts: Sequence[ModuleType], then: str | None = None) -> None:
        """Copy modules of ours for a service to run. Their text would bury the rest of the diff."""
        for part in parts:
            self.file(
                folder / f"{part.__name__.rpartition('.')[2]}.py", inspect.getsource(part), then=then, shown=False
            )

    def replace(self, path: Path, content: bytes, mode: int) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".baregpu-", delete=False) as draft:
            draft.write(content)
            draft.flush()
            os.fsync(draft.fileno())
        if path.exists():
            os.chown(draft.name, path.stat().st_uid, path.stat().st_gid)
        os.chmod(draft.name, mode)
        os.replace(draft.name, path)

    def remove(self, path: Path, then: str | None = None) -> bool:
        if not os.path.lexists(path):
            return False
        if then:
            self.make_due(then)
        if self.record(f"remove {path}"):
            path.unlink()
        return True

    def link(self, path: Path, target: str) -> None:
        if path.is_symlink() and os.readlink(path) == target:
            return
        if self.record(f"link {path} to {target}"):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            path.symlink_to(target)

    def directory(self, path: Path, mode: int = 0o755) -> None:
        """An existing directory keeps its mode, which its owner may have narrowed."""
        if not path.is_dir() and self.record(f"create {path}/"):
            path.mkdir(parents=True)
            path.chmod(mode)

    def make_due(self, name: str) -> None:
        self._due.add(name)
        if not self.check_mode:
            DUE.mkdir(parents=True, exist_ok=True)
            (DUE / name).touch()

    def is_due(self, name: str) -> bool:
        return name in self._due or (DUE / name).exists()

    def settle(self, name: str) -> None:
        self._due.discard(name)
        if not self.check_mode:
            (DUE / name).unlink(missing_ok=True)


def converge(module: AnsibleModule, work: Callable[[Changes, dict[str, Any]], dict[str, Any] | None]) -> None:
    """Do a module's work and exit with what it changed, also when it fails halfway."""
    os.umask(0o022)
    # sudo without secure_path keeps the user's PATH, which lacks these on Debian.
    os.environ["PATH"] = os.pathsep.join([os.environ.get("PATH", os.defpath), f"{local_folder()}/bin", "/usr/sbin"])
    changes = Changes(module)
    try:
        result = work(changes, module.params) or {}
    except (HostError, OSError) as error:
        module.fail_json(msg=str(error), changed=bool(changes.actions), actions=changes.actions)
    if module._diff:
        result["diff"] = changes.diffs
    module.exit_json(changed=bool(changes.actions), actions=changes.actions, **result)
