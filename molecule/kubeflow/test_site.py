"""The playbook site, with the real cert-manager and Traefik beside the API server."""

import contextlib
import json
import re
import socket
import ssl
import sys
import threading
import time
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from ansible_collections.baregpu.cluster.plugins.module_utils.sources import split_image

from tests.api.server import free_port
from tests.kubeflow.cluster import NODE_ADDRESS, simulated_cluster
from tests.lab import upstream
from tests.running import BIN, background, run
from tools import conda

# Only the tasks that concern Kubeflow: no pod can run here to prove the cluster or to serve storage.
FLAGS = ("--tags=kubeflow,ingress",)
REGISTRIES = ("docker.io", "gcr.io", "ghcr.io", "quay.io", "registry.k8s.io")


@pytest.fixture(scope="module")
def cluster():
    with simulated_cluster(delay=0) as made:
        made.simulation.steps.remove(made.simulation.issue_certificates)
        flags = ("--leader-elect=false", "--metrics-listen-address=127.0.0.1:0")
        flags += ("--internal-healthz-listen-address=127.0.0.1:0", f"--kubeconfig={made.api.kubeconfig}")
        with background(made.api.folder, upstream.need("cert-manager-controller"), *flags):
            yield made


@pytest.fixture(scope="module")
def registry():
    """It has every image, so that no real registry is asked."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.asked.append(self.path)
            self.send_response(200)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked = []
        server.mirrors = {name: [f"http://127.0.0.1:{server.server_port}"] for name in REGISTRIES}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def site(cluster, registry):
    def call(*flags, **variables):
        components = {"kubeflow_components": ["pipelines"], "registry_mirrors": registry.mirrors}
        return cluster.site(*FLAGS, *flags, **components, **variables)

    return call


def authority(outcome):
    return re.search(r"(?m)^CA file +(.*)", outcome.output)[1]


def test_a_patch_that_does_not_apply_stops_the_run_before_its_first_change(cluster, site):
    writes = cluster.api.writes()
    outcome = site(kubeflow_patches=[{"patch": {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "dx"}}}])
    assert (outcome.status, cluster.api.writes()) == (2, writes)
    assert re.search("kubeflow_patches cannot be applied: .*dx", outcome.text)


def test_check_mode_foresees_a_first_install_and_stores_nothing(cluster, site):
    outcome = site("--check").ok()
    assert (outcome.changed, "(check mode: nothing was changed)" in outcome.text) == ({"localhost": 1}, True)
    assert cluster.everything("customresourcedefinitions,secrets,deployments") == []


def test_site_checks_the_images_and_prints_a_ca_file_that_vouches_for_the_url(cluster, registry, site, tmp_path):
    registry.asked.clear()
    outcome = site().ok()
    assert f"26.03 at https://{NODE_ADDRESS}:30443/" in outcome.text
    assert all(re.search(f"(?m)^{row} ", outcome.output) for row in ("Sign in", "Trust", "From afar"))
    specs = [each["spec"]["template"]["spec"] for each in cluster.everything("deployments,statefulsets,daemonsets")]
    images = [split_image(container["image"]) for spec in specs for container in spec["containers"]]
    assert {f"/v2/{name}/manifests/{tag}?ns={origin}" for origin, name, tag in images} < set(registry.asked)
    assert all(name in " ".join(registry.asked) for name in ("kfp-driver", "kfp-launcher", "argoexec"))

    (tmp_path / "leaf").write_text(cluster.secret("istio-system", "kubeflow-tls")["tls.crt"])
    for name in (("-verify_ip", NODE_ADDRESS), ("-verify_hostname", "localhost")):
        run("openssl", "verify", "-purpose", "sslserver", "-CAfile", authority(outcome), *name, tmp_path / "leaf").ok()
    registry.asked.clear()
    assert (site().ok().changed, registry.asked) == ({"localhost": 0}, [])


def test_traefik_serves_kubeflows_ingress_with_its_certificate_and_sends_http_to_https(cluster, site, tmp_path):
    host = "kubeflow.example.org"
    outcome = site(ingress_enabled=True, kubeflow_ingress_class="traefik", kubeflow_host_name=host).ok()
    assert f"at https://{host}/" in outcome.text
    prefix = BIN.parent / "traefik"
    run(sys.executable, conda.__file__, prefix, "traefik=3.7").ok()
    (container,) = cluster.api.get("daemonset/traefik", "-n", "baregpu-ingress")["spec"]["template"]["spec"][
        "containers"
    ]
    ports = {port: free_port() for port in ("8080", "8443", "8081")}
    flags = [re.sub(r"address=:(\d+)", lambda at: f"address=127.0.0.1:{ports[at[1]]}", f) for f in container["args"]]
    # With no more rights than its pod has.
    kubeconfig = json.loads(cluster.api.kubeconfig.read_text())
    token = cluster.api.kubectl("create", "token", "traefik", "-n", "baregpu-ingress").ok().output.strip()
    kubeconfig["users"][0]["user"]["token"] = token
    (tmp_path / "kubeconfig").write_text(json.dumps(kubeconfig))
    trusting = ssl.create_default_context(cafile=authority(outcome))

    def is_served():
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", ports["8443"])) as plain:
            return bool(trusting.wrap_socket(plain, server_hostname=host).getpeercert())

    def get(port, path):
        with contextlib.closing(HTTPConnection("127.0.0.1", ports[port])) as connection:
            connection.request("GET", path, headers={"Host": host})
            reply = connection.getresponse()
            return reply.status, reply.headers["Location"]

    with background(tmp_path, prefix / "bin/traefik", *flags, env={"KUBECONFIG": tmp_path / "kubeconfig"}):
        deadline = time.monotonic() + 60
        while not is_served():
            assert time.monotonic() < deadline, (tmp_path / "traefik.log").read_text()
            time.sleep(0.5)
        assert get("8081", container["readinessProbe"]["httpGet"]["path"]) == (200, None)
        assert get("8080", "/dex/") == (301, f"https://{host}/dex/")
    assert "forbidden" not in (tmp_path / "traefik.log").read_text()
