import pytest
from ansible_collections.baregpu.cluster.plugins.plugin_utils import catalogue
from ansible_collections.baregpu.cluster.plugins.plugin_utils.planning import plan, versions

from tests.unit.hosts import K0S, cluster, found, host, installed, node

NAS = {"nas": {"address": "192.0.2.50", "path": "/tank/lab/"}}


def group(*names):
    return {name: {"address": name, "path": "/srv/baregpu"} for name in names}


def storage(*hosts, **options):
    return plan.make(cluster(*hosts, **options), [])["storage"]


def test_a_group_narrows_who_holds_files_and_the_others_only_mount():
    members = storage(host(1, "cw"), host(2), host(3, "c"), storage_group=group("h2"))["members"]
    assert [(each["name"], each["path"]) for each in members] == [("gpu1", None), ("gpu2", "/srv/baregpu")]


def test_a_host_that_leaves_the_group_stays_a_branch_until_it_is_empty():
    hosts, nodes = installed(host(1, "cw"), host(2))
    view = {"nodes": nodes, "storage_group": group("h1")}
    assert found(*hosts, **view) == set()
    assert [(each["path"], each["leaving"]) for each in storage(*hosts, **view)["members"]][1] == ("/srv/baregpu", True)
    hosts[1].survey["pool"]["path"] = None
    assert [(each["path"], each["leaving"]) for each in storage(*hosts, **view)["members"]][1] == (None, False)


DISKS = [
    {"mount": "/", "device": "/dev/sda1", "size_gib": 1000, "free_gib": 900},
    {"mount": "/data", "device": "/dev/md0", "size_gib": 2000, "free_gib": 1900},
]


@pytest.mark.parametrize(
    ("variables", "floor"),
    [
        ({}, 170),
        ({"storage_path": "/data/x"}, 4),
        ({**K0S, "storage_path": "/data/x", "k0s_data_dir": "/data/k0s"}, 340),
        ({"kubeadm_kubelet_configuration": {"evictionHard": {"nodefs.available": "30%"}}}, 320),
        (
            {
                "kubeadm_kubelet_configuration": {
                    "evictionSoft": {"imagefs.available": "400Gi", "memory.available": "90%"}
                }
            },
            420,
        ),
        ({"storage_min_free_gib": 500}, 500),
    ],
)
def test_the_floor_is_above_kubelets_threshold_where_they_share_a_disk(variables, floor):
    assert storage(host(1, "cw", variables, file_systems=DISKS))["members"][0]["floor_gib"] == floor


def test_a_server_outside_the_cluster_is_known_from_the_inventory():
    made = plan.make(cluster(host(1, "cw", {"storage_layout": "server"}), storage_group=NAS), [])
    assert (made["storage"]["server"]["address"], made["storage"]["server"]["export"]) == (
        "192.0.2.50",
        "/tank/lab/export",
    )
    assert [image.rpartition("/")[2].partition(":")[0] for image in made["hosts"]["h1"]["images"][1:3]] == [
        "local-path-provisioner",
        "nfs-subdir-external-provisioner",
    ]


def test_the_path_provisioner_is_past_the_deadlock_that_left_every_claim_pending():
    tag = catalogue.entry("local-path-provisioner")["image"].rpartition(":v")[2]
    assert versions.numbers(tag) >= (0, 0, 38)


def dataset(**fields):
    return {"storage_datasets": [{"name": "x", **fields}]}


@pytest.mark.parametrize(
    ("variables", "members", "rule"),
    [
        ({}, NAS, "storage-group"),
        ({"storage_layout": "server"}, {}, "storage-group"),
        ({"storage_layout": "server"}, {"nas": {"address": "nas.example.org", "path": "/a"}}, "storage-server"),
        ({"storage_layout": "existing", "storage_nfs_path": "/a"}, {}, "storage-server"),
        (
            {"storage_layout": "existing", "storage_nfs_server": "192.0.2.5 }", "storage_nfs_path": "/a"},
            {},
            "storage-server",
        ),
        ({"storage_layout": "in_cluster"}, {}, "storage-server"),
        ({"storage_layout": "nfs"}, {}, "bad-variable"),
        (dataset(writeable=True), {}, "bad-variable"),
        (dataset(name="Image Net"), {}, "dataset"),
        (dataset(name="verify"), {}, "dataset"),
        (dataset(path="/data/x"), {}, "dataset"),
        (dataset(path="/srv", host="h1"), {}, "dataset"),
        (dataset(path="/srv/baregpu/export/shared", host="h1"), {}, "dataset"),
        ({"storage_datasets": [{"name": "x"}, {"name": "x"}]}, {}, "dataset"),
        ({**dataset(), "storage_layout": "none"}, {}, "dataset"),
    ],
)
def test_storage_that_cannot_work_is_refused(variables, members, rule):
    assert {each[::2] for each in found(host(1, "cw", variables), storage_group=members)} == {(rule, "error")}


@pytest.mark.parametrize("layout", ["none", "server"])
def test_another_layout_may_not_hide_the_pools_files(layout):
    (member,), nodes = installed(host(1, "cw"))
    member.settings.values["storage_layout"] = layout
    assert ("storage-layout", ("h1",), "error") in found(member, nodes=nodes, storage_group=group("h1"))


def test_an_existing_cluster_needs_the_pool_on_every_node_and_keeps_its_default_class():
    listed = host(1, "w", {"cluster_provider": "existing", "cluster_existing_kubeconfig": "/k"})
    nodes = {"gpu1": node(), "control": node(takes_pods=False), "other": node()}
    view = {"nodes": nodes, "foreign_default_class": True}
    assert found(listed, **view) == {("node-without-pool", ("other",), "error")}
    assert not storage(listed, **view)["default_class"]


@pytest.mark.parametrize(("layout", "name"), [("cross_nfs", "shared"), ("none", "local")])
def test_a_claim_that_names_no_class_gets_one_without_shared_storage_too(layout, name):
    assert storage(host(1, "cw", {"storage_layout": layout}))["default_class"] == name


def test_a_host_whose_own_export_would_hide_ours_is_refused_only_if_it_gives_storage():
    hiding = {"nfs_problem": "it exports /srv/nfs4 with fsid=0"}
    errors = {each for each in found(host(1, "c", **hiding), host(2, **hiding)) if each[2] == "error"}
    assert errors == {("storage-nfs-root", ("h2",), "error")}
