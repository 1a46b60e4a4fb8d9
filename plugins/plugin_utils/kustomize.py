"""Build kustomizations from the artifact folder. Kustomize never reaches the network or the cluster."""

from __future__ import annotations

import functools
import hashlib
import json
import os
import platform
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ..module_utils.machine import architecture
from . import artifacts, catalogue
from .child import Progress
from .errors import ClusterError, closest
from .kube import manifests
from .kube.client import Object
from .kube.encoding import as_yaml
from .kube.objects import dig

PLATFORM = f"{platform.system().lower()}_{architecture()}"
# Raise this when the same sources are to give other objects.
CACHE_FORMAT = 1
QUOTED_PATCH = re.compile(r' with config: `.*`| from \[patch: ".*"\]', re.S)


def _local_bases(name: str, version: str) -> dict[str, str]:
    """How a kustomization names a folder or the release file of a repository, and where that is once unpacked."""
    url, tag = re.escape(catalogue.entry(name)["git"]), re.escape(version)
    return {
        rf"{url}/+(\S+)\?ref={tag}$": rf"{name}/\1",
        # Projects made with Kubebuilder build their release file from this folder.
        rf"{url}/releases/download/{tag}/manifests\.yaml$": f"{name}/config/default",
    }


def unpack(sources: list[dict[str, Any]], root: Path) -> None:
    bases: dict[str, str] = {}
    for source in sources:
        artifacts.unpack(source["path"], root / source["name"])
        bases |= _local_bases(source["name"], source["version"])
    for file in root.rglob("kustomization.yaml"):
        text = before = file.read_text(encoding="utf-8")
        for remote, local in bases.items():
            text = re.sub(remote, f"{os.path.relpath(root, file.parent)}/{local}", text, flags=re.M)
        if text != before:
            file.write_text(text, encoding="utf-8")


def _named_by(patch: Object, items: list[Object]) -> list[int]:
    """The positions of the objects with the patch's kind and name. Kustomize ignores a target that matches nothing."""
    target = patch.get("target") or {
        "kind": dig(patch, "patch", "kind"),
        "name": dig(patch, "patch", "metadata", "name"),
    }
    kind, name = (str(dig(target, field) or ".*") for field in ("kind", "name"))
    try:
        names = {n: item["metadata"]["name"] for n, item in enumerate(items) if re.fullmatch(kind, item["kind"])}
        found = [position for position in names if re.fullmatch(name, names[position])]
    except re.error as error:
        raise ClusterError(
            f"a target's kind and name are regular expressions, and {error.pattern!r} is not one."
        ) from None
    if not found:
        meant = closest(name, names.values())
        raise ClusterError(f"there is no {kind} {name}." + (f" Did you mean {meant}?" if meant else ""))
    return found


class Kustomize:
    """`scratch` is private, and goes when the run ends."""

    def __init__(self, overrides: dict[str, Any], scratch: str, progress: Progress) -> None:
        self._overrides, self._scratch, self._progress = overrides, scratch, progress
        self.program = functools.cache(self._obtain_program)

    def _obtain_program(self) -> str:
        wanted = artifacts.unless_on_path("kustomize", PLATFORM)
        download = artifacts.obtain(wanted, self._overrides, False, self._progress)
        return artifacts.unpack_program(download[0]["path"], "kustomize", self._folder()) if download else "kustomize"

    def _folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._scratch))

    def _build(self, program: str, folder: Path, kustomization: Object) -> list[Object]:
        folder.mkdir(exist_ok=True)
        (folder / "kustomization.yaml").write_text(as_yaml(kustomization), encoding="utf-8")
        output = folder / "built.yaml"
        with output.open("wb") as file:
            command = [program, "build", "--load-restrictor=LoadRestrictionsNone", str(folder)]
            # Go's default spends nearly half of the time on collecting garbage.
            environment = {**os.environ, "GOGC": "400"}
            done = subprocess.run(command, env=environment, stdout=file, stderr=subprocess.PIPE, text=True, check=False)
        if done.returncode:
            raise ClusterError(QUOTED_PATCH.sub("", done.stderr.rpartition("Error: ")[2].strip())[-2000:])
        return manifests.load(str(output), None) if output.stat().st_size else []

    def render(self, versions: dict[str, str], parts: dict[str, Object]) -> dict[str, list[Object]]:
        """Each part is a kustomization, in which `../NAME` is a catalogue entry. Each is built only once."""
        wanted = [{"name": name, "version": version, "arch": "any"} for name, version in versions.items()]
        sources = artifacts.obtain(wanted, self._overrides, False, self._progress)

        def cached(part: Object) -> Path:
            inputs = json.dumps([CACHE_FORMAT, part, [source["sha256"] for source in sources]])
            return artifacts.folder() / "rendered" / f"{hashlib.sha256(inputs.encode()).hexdigest()}.json"

        if missing := [name for name, part in parts.items() if not cached(part).exists()]:
            self._progress(f"rendering {', '.join(missing)}")
            program, root = self.program(), self._folder()
            unpack(sources, root)

            def build(name: str) -> None:
                try:
                    built = self._build(program, root / f"part-{name}", parts[name])
                except ClusterError as error:
                    raise ClusterError(f"kustomize cannot build {name}: {error}") from None
                path = cached(parts[name])
                path.parent.mkdir(parents=True, exist_ok=True)
                draft = path.with_suffix(f".{os.getpid()}.part")
                draft.write_text(json.dumps(built))
                draft.replace(path)

            with ThreadPoolExecutor(os.cpu_count()) as pool:
                list(pool.map(build, missing))
        return {name: json.loads(cached(part).read_bytes()) for name, part in parts.items()}

    def patched(self, items: list[Object], patches: list[Object]) -> list[Object]:
        """Never cached, since a patch may hold a secret. Only what the patches name goes through kustomize."""
        named = {position for patch in patches for position in _named_by(patch, items)}
        others = [item for position, item in enumerate(items) if position not in named]
        folder = self._folder()
        documents = "\n---\n".join(as_yaml(items[position]) for position in sorted(named))
        (folder / "objects.yaml").write_text(documents, encoding="utf-8")
        texts = [{**each, "patch": as_yaml(each["patch"])} for each in patches]
        return others + self._build(self.program(), folder, {"resources": ["objects.yaml"], "patches": texts})
