import json
import secrets

from tests.running import run

IMAGE = "registry.k8s.io/e2e-test-images/busybox:1.37.0-1"
RUNTIME = "/usr/local/bin/baregpu-nvidia-container-runtime"
GPU_CHECKS = ("GPUs advertised", "GPU isolation", "CUDA vector addition")


def advertised(cluster):
    return {name: int(node["status"]["allocatable"].get("nvidia.com/gpu", 0)) for name, node in cluster.nodes().items()}


def start(cluster, name, node, gpus=1):
    container = {"name": "main", "image": IMAGE, "command": ["sleep", "3000"]}
    spec = {
        "nodeSelector": {"kubernetes.io/hostname": node},
        "terminationGracePeriodSeconds": 0,
        "containers": [{**container, "resources": {"limits": {"nvidia.com/gpu": gpus} if gpus else {}}}],
    }
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}
    cluster.kubectl("create", "-f", "-", stdin=json.dumps(pod)).ok()


def phases(cluster):
    pods = cluster.kubectl("get", "pods", "-o", "json").json()["items"]
    return {pod["metadata"]["name"]: pod["status"]["phase"] for pod in pods}


def isolation(cluster):
    return next(check for check in cluster.report()["checks"] if check["name"] == "GPU isolation")


def test_the_real_plugin_advertises_the_gpus_and_every_gpu_check_passes(cluster):
    assert advertised(cluster) == {"head": 0, "whole": 2, "sliced": 4}
    assert [cluster.checks()[name] for name in GPU_CHECKS] == ["passed"] * 3
    assert cluster.nodes()["whole"]["metadata"]["labels"]["accelerator"] == "mock-a100"


def test_the_toolkit_comes_from_a_signed_source_is_held_and_keeps_dockers_settings(cluster):
    host = cluster.hosts["whole"]
    assert "signed-by=" in host.file("/etc/apt/sources.list.d/baregpu-nvidia-toolkit.list").content_string
    assert len(host.check_output("apt-mark showhold").split()) == 4
    assert "envvar-when-unprivileged = false" not in host.check_output("nvidia-ctk config")
    assert not cluster.hosts["head"].exists("nvidia-ctk")


def test_with_4_time_slices_four_pods_run_on_one_gpu_and_a_fifth_waits(cluster):
    for number in range(4):
        start(cluster, f"job{number}", "sliced")
    cluster.eventually(lambda: set(phases(cluster).values()) == {"Running"})
    start(cluster, "fifth", "sliced")
    start(cluster, "no-gpu", "sliced", gpus=0)
    for name, reason in (("fifth", "Insufficient nvidia.com/gpu"), ("no-gpu", "untolerated taint")):
        cluster.eventually(lambda name=name, reason=reason: reason in cluster.kubectl("describe", "pod", name).output)
    seen = {
        cluster.kubectl("exec", f"job{number}", "--", "sh", "-c", "ls /dev/nvidia?").ok().output for number in range(4)
    }
    assert seen == {"/dev/nvidia0\n"}
    cluster.kubectl("delete", "pod", "fifth", "no-gpu").ok()


def test_sharing_changes_at_once_on_an_idle_node_and_never_under_a_job(cluster):
    assert "(3 time slices)" in cluster.playbook("site", gpu_sharing_replicas=3).ok().text
    assert advertised(cluster) == {"head": 0, "whole": 6, "sliced": 4}
    assert list(cluster.report()["pending"]) == ["sliced"]
    assert list(phases(cluster).values()) == ["Running"] * 4
    assert "no GPU is free on sliced" in isolation(cluster)["detail"]


def test_upgrade_says_whose_jobs_it_waits_for_and_ends_them_only_when_told(cluster):
    outcome = cluster.playbook("upgrade", "--check", gpu_sharing_replicas=3).ok()
    assert "namespace default: stops: pod job0 (1 GPU)" in outcome.text
    assert "unschedulable" not in cluster.nodes()["sliced"]["spec"]
    before = cluster.fingerprint("whole")
    cluster.playbook("upgrade", gpu_sharing_replicas=3, drain_deadline_minutes=0).ok()
    assert (advertised(cluster)["sliced"], phases(cluster)) == (3, {})
    assert cluster.nodes()["sliced"]["spec"].keys() & {"unschedulable"} == set()
    assert cluster.fingerprint("whole") == before


def test_the_key_for_nvcr_reaches_its_namespaces_and_no_log(cluster):
    key = secrets.token_hex(16)
    outcome = cluster.playbook(
        "site", "-vvvv", "--diff", "--tags=addons", gpu_ngc_api_key=key, gpu_ngc_namespaces=["team"]
    ).ok()
    secret = cluster.kubectl("get", "secret", "ngc", "-n", "team", "-o", "json").json()["data"][".dockerconfigjson"]
    login = json.loads(run("base64", "-d", stdin=secret).output)["auths"]["nvcr.io"]["auth"]
    assert run("base64", "-d", stdin=login).output == f"$oauthtoken:{key}"
    assert not any(form in outcome.output for form in (key, login, secret))
    cluster.playbook("site", "--tags=addons").ok()
    assert cluster.kubectl("get", "secret", "ngc", "-n", "team").status != 0
    daemons = cluster.kubectl("get", "daemonsets", "-n", "baregpu-gpu", "-o", "name").ok().output.split()
    assert [name.partition("/")[2] for name in daemons] == ["device-plugin-cdi", "device-plugin-cdi-time-slicing-4"]


def test_the_isolation_check_fails_under_both_simple_set_ups(cluster):
    host, plugin = cluster.hosts["whole"], ("-n", "baregpu-gpu", "daemonset/device-plugin-cdi")
    # As NVIDIA's instructions leave it: the toolkit's own configuration, and the plugin's stock strategy.
    host.check_output(f"sed -i 's/XDG_CONFIG_HOME=[^ ]* //' {RUNTIME}")
    cluster.kubectl("set", "env", *plugin, "DEVICE_LIST_STRATEGY=envvar").ok()
    cluster.kubectl("rollout", "status", *plugin).ok()
    assert cluster.playbook("verify", "--limit=whole").status != 0
    assert "a pod that asks for one GPU sees 0" in isolation(cluster)["detail"]
    assert "a pod that only names the class nvidia sees 2" in isolation(cluster)["detail"]
    as_default = ("-m", "baregpu.cluster.containerd_nvidia_patch", "-a", "set_as_default=true")
    run("ansible", "whole", "-i", cluster.inventory, "--become", *as_default).ok()
    host.check_output("containerd config dump | grep 'default_runtime_name = .nvidia' && systemctl restart containerd")
    assert cluster.playbook("verify", "--limit=whole").status != 0
    assert "a pod that asks for no GPU sees 2" in isolation(cluster)["detail"]


def test_one_variable_switches_to_the_fallback_one_node_at_a_time(cluster):
    cluster.kubectl("cordon", "sliced").ok()
    outcome = cluster.playbook("upgrade", gpu_isolation="runtime").ok()
    node_by_node, closing = outcome.text.split("PLAY [Upgrade Kubeflow, and verify the whole]")
    for check in ("passed GPU isolation", "passed CUDA vector addition"):
        assert (node_by_node.count(check), closing.count(check)) == (2, 1)
    nodes = cluster.nodes()
    assert nodes["whole"]["metadata"]["labels"]["nvidia.com/device-plugin.config"] == "runtime"
    assert {name for name, node in nodes.items() if node["spec"].get("unschedulable")} == {"sliced"}
    assert set(cluster.playbook("site", "--skip-tags=verify", gpu_isolation="runtime").ok().changed.values()) == {0}
    assert cluster.report()["pending"] == {}
