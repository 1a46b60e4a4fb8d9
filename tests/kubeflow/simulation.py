"""Stand-ins for what Kubeflow's images would do to a real API server: start, issue certificates, answer webhooks."""

import base64
import contextlib
import json
import socketserver
import ssl
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler

import requests
import trustme
from ansible_collections.baregpu.cluster.plugins.plugin_utils.kube.objects import dig, entries, labels, selects
from ansible_collections.baregpu.cluster.plugins.plugin_utils.kube.readiness import has_condition

WORKLOADS = ("deployments", "statefulsets", "daemonsets")
HOOKS = ("mutatingwebhookconfigurations", "validatingwebhookconfigurations")
WATCHED = {
    **dict.fromkeys(WORKLOADS, "apis/apps/v1"),
    **dict.fromkeys(HOOKS, "apis/admissionregistration.k8s.io/v1"),
    **dict.fromkeys(("secrets", "services"), "api/v1"),
    **dict.fromkeys(("certificates", "issuers", "clusterissuers"), "apis/cert-manager.io/v1"),
    "profiles": "apis/kubeflow.org/v1",
}
COUNTS = ("replicas", "updatedReplicas", "readyReplicas", "availableReplicas")
DAEMON_COUNTS = ("desiredNumberScheduled", "updatedNumberScheduled", "numberAvailable", "numberReady")
# MetalLB's controller makes this one.
SELF_MADE = ("memberlist",)


def place(item):
    return item["metadata"].get("namespace"), item["metadata"]["name"]


class Admitting(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = review.pop("request")
        answer = json.dumps({**review, "response": {"uid": request["uid"], "allowed": True}}).encode()
        self.send_response(200 if self.server.answers(self.connection.service, request) else 503)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *_):
        pass


class Tunnel(socketserver.StreamRequestHandler):
    """The API server sends all that is meant for a Service through this socket, so nothing reaches a network."""

    def handle(self):
        while self.rfile.readline().strip():
            pass
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        with contextlib.suppress(OSError), self.server.tls.wrap_socket(self.request.dup(), server_side=True) as secured:
            Admitting(secured, None, self.server)


class Simulation:
    """With `delay`, a pod needs its Secrets and its admission to start, and its webhook answers that much later.

    Without, every workload is ready and answers at once.
    """

    def __init__(self, api, socket_path, delay):
        self.api, self.socket_path, self.delay = api, socket_path, delay
        self.seen = {plural: {} for plural in WATCHED}
        self.started = {}
        # By the webhook's Service: how often a write of the installer found it "down", "late" or "up".
        self.calls = Counter()
        # Why each workload has not started.
        self.held = {}
        self.authority, self.stirred, self.stopped = trustme.CA(), threading.Event(), threading.Event()
        self.bundle = base64.b64encode(self.authority.cert_pem.bytes()).decode()
        issued = self.authority.issue_cert("simulated.example.org")
        pems = (issued.cert_chain_pems[0], issued.private_key_pem)
        self.certificate = {name: pem.bytes().decode() for name, pem in zip(("tls.crt", "tls.key"), pems, strict=True)}
        self.steps = [self.inject_authority, self.issue_certificates, self.start_workloads, self.assign_addresses]
        self.steps.append(self.serve_profiles)
        self.http, self.served = self.session(), {}

    def session(self):
        session = requests.Session()
        session.trust_env, session.verify = False, str(self.api.folder / "apiserver.crt")
        session.headers["Authorization"] = f"Bearer {self.api.other_token}"
        return session

    def watch(self, plural):
        session = self.session()
        while not self.stopped.wait(0.1):
            # From the server's cache as it is: waiting for a fresh one needs a newer etcd.
            url = f"{self.api.url}/{WATCHED[plural]}/{plural}?watch=1&resourceVersion=0"
            with contextlib.suppress(requests.RequestException), session.get(url, stream=True) as reply:
                for event in map(json.loads, reply.iter_lines(None) if reply.ok else ()):
                    if event["type"] == "DELETED":
                        self.seen[plural].pop(place(event["object"]), None)
                    elif event["type"] != "ERROR":
                        self.seen[plural][place(event["object"])] = event["object"]
                    self.stirred.set()

    def all(self, *plurals):
        return [(plural, item) for plural in plurals for item in list(self.seen[plural].values())]

    def patch(self, plural, item, changes, below=""):
        namespace, name = place(item)
        scope = f"/namespaces/{namespace}" if namespace else ""
        url = f"{self.api.url}/{WATCHED[plural]}{scope}/{plural}/{name}{below}?fieldManager=simulation"
        kind = "strategic-merge" if plural in HOOKS else "merge"
        reply = self.http.patch(url, json=changes, headers={"Content-Type": f"application/{kind}-patch+json"})
        if reply.ok:
            item.update(reply.json())

    def create(self, namespace, plural, body, query=""):
        return self.http.post(f"{self.api.url}/api/v1/namespaces/{namespace}/{plural}{query}", json=body)

    def obstacle(self, workload):
        namespace, template = workload["metadata"]["namespace"], workload["spec"]["template"]
        for secret in filter(None, (volume.get("secret") for volume in entries(template, "spec", "volumes"))):
            name = secret["secretName"]
            if not secret.get("optional") and name not in SELF_MADE and (namespace, name) not in self.seen["secrets"]:
                return f"no Secret {name}"
        if "serviceAccountName" not in template["spec"]:
            self.create(namespace, "serviceaccounts", {"metadata": {"name": "default"}})
        pod = {"metadata": {**template["metadata"], "name": "trial"}, "spec": template["spec"]}
        reply = self.create(namespace, "pods", pod, "?dryRun=All")
        return None if reply.ok else reply.json()["message"]

    def start_workloads(self):
        for plural, item in self.all(*WORKLOADS):
            generation = item["metadata"]["generation"]
            if dig(item, "status", "observedGeneration") == generation:
                continue
            self.held[place(item)] = self.obstacle(item) if self.delay else None
            if not self.held[place(item)]:
                self.started.setdefault(place(item), time.monotonic())
                counts = dict.fromkeys(
                    DAEMON_COUNTS if plural == "daemonsets" else COUNTS, item["spec"].get("replicas", 1)
                )
                self.patch(plural, item, {"status": {**counts, "observedGeneration": generation}}, "/status")

    def inject_authority(self):
        for plural, item in self.all(*HOOKS):
            lacking = [hook for hook in item["webhooks"] if hook["clientConfig"].get("caBundle") != self.bundle]
            if hooks := [{"name": hook["name"], "clientConfig": {"caBundle": self.bundle}} for hook in lacking]:
                self.patch(plural, item, {"webhooks": hooks})

    def issue_certificates(self):
        for plural, item in self.all("certificates"):
            namespace, issuer = item["metadata"]["namespace"], item["spec"]["issuerRef"]
            shared = issuer.get("kind") == "ClusterIssuer"
            signer = self.seen["clusterissuers" if shared else "issuers"].get(
                (None if shared else namespace, issuer["name"])
            )
            needed = dig(signer, "spec", "ca", "secretName")
            if (
                signer
                and not has_condition(item, "Ready")
                and (not needed or (namespace, needed) in self.seen["secrets"])
            ):
                secret = {"metadata": {"name": item["spec"]["secretName"]}, "stringData": self.certificate}
                self.create(namespace, "secrets", secret)
                self.patch(plural, item, {"status": {"conditions": [{"type": "Ready", "status": "True"}]}}, "/status")

    def assign_addresses(self):
        for plural, item in self.all("services"):
            address = dig(item, "metadata", "annotations", "metallb.io/loadBalancerIPs")
            if address and not dig(item, "status", "loadBalancer", "ingress"):
                self.patch(plural, item, {"status": {"loadBalancer": {"ingress": [{"ip": address}]}}}, "/status")

    def serve_profiles(self):
        """The owner's binding and the quota, as the profile controller and the quota controller would make them."""

        def put(path, body, below=""):
            url = f"{self.api.url}/{path}{below}?fieldManager=simulation&force=true"
            named = {**body, "metadata": {"name": path.rpartition("/")[2]}}
            return self.http.patch(url, json=named, headers={"Content-Type": "application/apply-patch+yaml"}).ok

        for _, profile in self.all("profiles"):
            name, spec = profile["metadata"]["name"], profile["spec"]
            if self.served.get(name) == spec:
                continue
            path, quota = f"api/v1/namespaces/{name}/resourcequotas/kf-resource-quota", spec.get("resourceQuotaSpec")
            if quota:
                body = {"apiVersion": "v1", "kind": "ResourceQuota", "spec": quota}
                put(path, body)
                put(path, {**body, "status": {**quota, "used": dict.fromkeys(quota["hard"], "0")}}, "/status")
            else:
                self.http.delete(f"{self.api.url}/{path}")
            version, role = "rbac.authorization.k8s.io/v1", {"kind": "ClusterRole", "name": "kubeflow-admin"}
            binding = {"apiVersion": version, "kind": "RoleBinding", "roleRef": role, "subjects": [spec["owner"]]}
            if put(f"apis/{version}/namespaces/{name}/rolebindings/namespaceAdmin", binding):
                self.served[name] = spec

    def control(self):
        while not self.stopped.is_set():
            self.stirred.wait(0.5)
            self.stirred.clear()
            for step in list(self.steps):
                step()
            time.sleep(0.05)

    def answers(self, service, request):
        selector = {"matchLabels": self.seen["services"][service]["spec"]["selector"]}
        starts = [
            self.started[place(item)]
            for _, item in self.all(*WORKLOADS)
            if place(item) in self.started and place(item)[0] == service[0]
            if selects(selector, labels(item["spec"]["template"]))
        ]
        by_installer = request["userInfo"]["username"] == "tester"
        # On a busy machine every delay can pass before the installer calls, so its first call is always too early.
        early = (by_installer and not self.calls) or time.monotonic() < min(starts, default=0) + self.delay
        state = "down" if not starts else "late" if early else "up"
        if by_installer:
            self.calls[service[1], state] += 1
        return state == "up" or not self.delay

    def present(self, connection, name, _):
        service, namespace, *_ = name.split(".")
        connection.service = (namespace, service)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.authority.issue_cert(name).configure_cert(context)
        connection.context = context

    @contextlib.contextmanager
    def running(self):
        with socketserver.ThreadingUnixStreamServer(str(self.socket_path), Tunnel) as server:
            server.daemon_threads, server.answers, server.tls = (
                True,
                self.answers,
                ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER),
            )
            server.tls.sni_callback = self.present
            controller = threading.Thread(target=self.control, daemon=True)
            watchers = [threading.Thread(target=self.watch, args=(plural,), daemon=True) for plural in WATCHED]
            for thread in (controller, threading.Thread(target=server.serve_forever, daemon=True), *watchers):
                thread.start()
            try:
                yield self
            finally:
                self.stopped.set()
                controller.join()
                server.shutdown()
