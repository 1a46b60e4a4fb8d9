"""Try an apt transaction against freshly fetched lists, changing nothing, and then make it."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from . import apt, environment, web
from .changes import Changes, HostError
from .machine import read_text

ETC = Path("/etc/apt")
DISABLED = re.compile(r"(?mi)^Enabled:\s*(no|false)")
FOLDERS = ("sources.list.d", "preferences.d", "keyrings")


@dataclass(frozen=True)
class Repository:
    """A vendor's flat repository."""

    name: str
    # Empty for one that is no longer wanted.
    url: str = ""
    key_url: str = ""
    # The text of a preferences file.
    pins: str = ""

    def is_listed_by_others(self) -> bool:
        """apt refuses to work at all if one source is listed with two keys."""
        # NVIDIA's own list names the architecture by a variable.
        pattern = rf"(?m)^[^#\n]*{re.escape(self.url.rstrip('/').rpartition('/')[0])}/"
        files = [file for file in environment.apt_source_files() if file.stem != f"baregpu-{self.name}"]
        stanzas = (stanza for file in files for stanza in re.split(r"\n\s*\n", read_text(file)))
        return any(re.search(pattern, stanza) and not DISABLED.search(stanza) for stanza in stanzas)

    def files(self, etc: Path, key: str | None) -> dict[Path, str]:
        """An empty text stands for a file that must not exist."""
        stem = f"baregpu-{self.name}"
        return {
            etc / f"preferences.d/{stem}": self.pins,
            etc / f"keyrings/{stem}.asc": key or "",
            # `apt modernize-sources` makes this of our list.
            etc / f"sources.list.d/{stem}.sources": "",
            etc / f"sources.list.d/{stem}.list": f"deb [signed-by={etc}/keyrings/{stem}.asc] {self.url} /\n"
            if key
            else "",
        }


def _installed(simulation: str) -> dict[str, str]:
    return dict(re.findall(r"(?m)^Inst (\S+) (?:\[\S+\] )?\((\S+)", simulation))


class Transaction:
    """`params` holds the proxy and the certificate authorities, which the host itself may not have been given yet."""

    def __init__(
        self,
        changes: Changes,
        params: dict[str, Any],
        packages: Sequence[str],
        flags: Sequence[str] = ("--no-remove",),
        repository: Repository | None = None,
    ) -> None:
        self.changes, self.params, self.repository = changes, params, repository
        self.packages, self.flags = list(packages), list(flags)

    @cached_property
    def _key(self) -> str | None:
        repository = self.repository
        if not repository or not repository.url or repository.is_listed_by_others():
            return None
        if not re.fullmatch(r"https?://[\w.~%:/+-]+", repository.url, re.ASCII):
            raise HostError(f"{repository.url!r} is not the URL of a repository.")
        try:
            key = web.Web(self.params).open("GET", repository.key_url).decode()
        except web.FAILURES as error:
            raise HostError(f"{repository.key_url}: {web.reason(error)}.") from None
        if "-----BEGIN PGP PUBLIC KEY BLOCK-----" not in key:
            raise HostError(f"{repository.key_url} is not a signing key.")
        return key

    def _settings(self, folder: Path) -> dict[str, str]:
        for name in ("lists", *FOLDERS):
            (folder / name).mkdir()
        ours = self.repository.files(folder, self._key) if self.repository else {}
        for path, text in ours.items():
            path.write_text(text)
        for theirs in (file for name in FOLDERS for file in (ETC / name).glob("*")):
            if (link := folder / theirs.relative_to(ETC)) not in ours:
                link.symlink_to(theirs)
        options = {
            # The lists start empty, so that an unreachable source cannot hide behind old ones.
            "Dir::State::Lists": f"{folder}/lists",
            "Dir::Cache": str(folder),
            "Dir::Etc::SourceParts": f"{folder}/sources.list.d",
            "Dir::Etc::PreferencesParts": f"{folder}/preferences.d",
            "Acquire::Languages": "none",
            "Acquire::Retries": "1",
            **environment.apt_proxy_options(self.params["proxy"], self.params["no_proxy"], list(ours)),
        }
        if extra := environment.certificates(self.params["ca_certificates"]):
            (folder / "ca.pem").write_text(read_text("/etc/ssl/certs/ca-certificates.crt") + "".join(extra))
            options["Acquire::https::CAInfo"] = f"{folder}/ca.pem"
        return options

    def simulate(self, verb: str = "install") -> dict[str, str]:
        """Return the version of each package that it would install."""
        with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
            # apt fetches as its own user.
            Path(folder).chmod(0o755)
            settings = "".join(f'{name} "{value}";\n' for name, value in self._settings(Path(folder)).items())
            # In a private file, as a proxy's password would show on the command line. The hooks would write elsewhere.
            self.changes.replace(Path(folder, "apt.conf"), f"{settings}#clear APT::Update;\n".encode(), 0o600)
            command = ["apt-get", "--quiet", f"--config-file={folder}/apt.conf"]
            unreached, update = self.changes.attempt([*command, "update", "--error-on=any"])
            trial = [*command, verb, "--simulate", *apt.PLAIN, *self.flags, "--", *self.packages]
            status, output = self.changes.attempt(trial)
            if status and "--fix-broken" in output:
                # The real one starts with this repair.
                _, repair = self.changes.attempt([*command, *apt.REPAIR, "--simulate", *apt.PLAIN])
                status, output = self.changes.attempt([*trial, *_installed(repair)])
        # With no package named, a source that is down would look like nothing to upgrade.
        if status or (unreached and not self.packages):
            causes = re.findall(r"(?m)^(?:E: | \S+ : ).*", f"{update}\n{output}")
            raise HostError(f"packages {' '.join(self.packages) or 'to upgrade'}: {' '.join(map(str.strip, causes))}")
        return _installed(output)

    def make(self) -> None:
        for path, text in self.repository.files(ETC, self._key).items() if self.repository else ():
            self.changes.file_unless_empty(path, text)
        if self._key and self.params["proxy"]:
            environment.set_apt_proxy(self.changes, self.params["proxy"], self.params["no_proxy"])
        apt.transact(self.changes, self.packages, self.flags, refresh=True)
