---
# Everything that the collection downloads. `cites` names the upstream file that the URL or tag came from.
# A file has either `sha256` (by architecture) or `checksums`, the URL of the list that its release publishes.
k0s:
  version: 1.36.8+k0s.0
  url: https://github.com/k0sproject/k0s/releases/download/v{version}/k0s-v{version}-{arch}
  checksums: https://github.com/k0sproject/k0s/releases/download/v{version}/sha256sums.txt
  # The release that a minor stands for, the config version of its containerd drop-ins, and its lowest cgroup version.
  minors:
    "1.33": {version: 1.33.13+k0s.1, containerd_config: 2, cgroup: 1}
    "1.34": {version: 1.34.10+k0s.0, containerd_config: 2, cgroup: 1}
    "1.35": {version: 1.35.12+k0s.0, containerd_config: 2, cgroup: 2}
    "1.36": {version: 1.36.8+k0s.0, containerd_config: 3, cgroup: 2}
  refused:
    1.35.1+k0s.0: needs its join token at every start
  cites: >-
    k0sproject/k0s at these tags: .github/workflows/release.yml, pkg/component/worker/containerd/configurer.go,
    internal/pkg/sysinfo/probes/linux/cgroups.go

kubeadm: &kubernetes
  version: 1.34.11
  url: https://dl.k8s.io/release/v{version}/bin/linux/{arch}/{name}
  checksums: https://dl.k8s.io/release/v{version}/bin/linux/{arch}/{name}.sha256
  cites: >-
    kubernetes-sigs/kubespray 46dbdd399: scripts/component_hash_update/src/component_hash_update/components.py,
    roles/kubespray_defaults/vars/main/checksums.yml
kubelet: *kubernetes
kubectl: *kubernetes
# For its etcdutl, which restores a backup. Not every image of etcd has that.
etcd:
  version: 3.6.10
  url: https://github.com/etcd-io/etcd/releases/download/v{version}/etcd-v{version}-linux-{arch}.tar.gz
  sha256:
    amd64: ed579fafab5701e3aaa95509969e7bc74776a4ae5269d32e3928408b406456ec
    arm64: e40dc34b7a512b99c651f7700c1014e9b76e02415e2e24365b248966b173524c
  cites: >-
    kubernetes-sigs/kubespray v2.31.0: roles/kubespray_defaults/defaults/main/download.yml,
    roles/kubespray_defaults/vars/main/checksums.yml

helm:
  version: 4.2.0
  url: https://get.helm.sh/helm-v{version}-{arch}.tar.gz
  checksums: https://get.helm.sh/helm-v{version}-{arch}.tar.gz.sha256
  platforms: [linux-amd64, linux-arm64, darwin-amd64, darwin-arm64]
  cites: "helm/helm 0039da203: scripts/get-helm-4"
gpu-operator:
  version: 26.7.3
  url: https://nvidia.github.io/gpu-operator/stable/gpu-operator-v{version}.tgz
  sha256: {any: 506898724dc23aa55bbc9cbe6f3e28d413c20867e76715e726b6fff6ef13d4c7}
  cites: "NVIDIA/gpu-operator, branch gh-pages at f9ea9d85f: stable/index.yaml"
kustomize:
  version: 5.8.1
  url: https://github.com/kubernetes-sigs/kustomize/releases/download/kustomize%2Fv{version}/kustomize_v{version}_{arch}.tar.gz
  checksums: https://github.com/kubernetes-sigs/kustomize/releases/download/kustomize%2Fv{version}/checksums.txt
  platforms: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64]
  cites: "kubeflow/manifests 26.03: tests/kustomize_install.sh; kubernetes-sigs/kustomize: releasing/create-release.sh"
crane:
  version: 0.21.6
  url: https://github.com/google/go-containerregistry/releases/download/v{version}/go-containerregistry_{arch}.tar.gz
  checksums: https://github.com/google/go-containerregistry/releases/download/v{version}/checksums.txt
  platforms: [Linux_x86_64, Linux_arm64, Darwin_x86_64, Darwin_arm64]
  cites: "google/go-containerregistry v0.21.6: cmd/crane/README.md, .goreleaser.yml"
eksctl:
  version: 0.230.0
  url: https://github.com/eksctl-io/eksctl/releases/download/v{version}/eksctl_{arch}.tar.gz
  checksums: https://github.com/eksctl-io/eksctl/releases/download/v{version}/eksctl_checksums.txt
  platforms: [Linux_amd64, Linux_arm64, Darwin_amd64, Darwin_arm64]
  cites: "eksctl-io/eksctl v0.230.0: .github/.goreleaser.yml, userdocs/src/installation.md"
kind:
  version: 0.32.0
  url: https://github.com/kubernetes-sigs/kind/releases/download/v{version}/kind-linux-{arch}
  checksums: https://github.com/kubernetes-sigs/kind/releases/download/v{version}/kind-linux-{arch}.sha256sum
  cites: "kubernetes-sigs/kind v0.32.0: hack/release/build/cross.sh"
python:
  version: 3.13.18+20261215
  url: https://github.com/astral-sh/python-build-standalone/releases/download/20261215/cpython-{version}-{arch}-unknown-linux-gnu-install_only_stripped.tar.gz
  sha256:
    x86_64: ff74eb4cbfedf13968cb04545b4626bbcd1c05bf976f7dbaa625cb5143ef44b7
    aarch64: 6ba18019c976442543df14609e3c8d32943a85dff417900cea3fc9290a61748d
  cites: "pbs-installer 2026.12.15, which indexes those releases: pbs_installer/versions.json"
flatcar-nvidia-runtime:
  version: 1.19.1
  url: https://github.com/flatcar/sysext-bakery/releases/download/nvidia-runtime-v{version}/nvidia-runtime-v{version}-x86-64.raw
  checksums: https://github.com/flatcar/sysext-bakery/releases/download/nvidia-runtime-v{version}/SHA256SUMS
  platforms: [amd64]
  cites: "flatcar/sysext-bakery 80959c1: README.md, and its tag nvidia-runtime-v1.19.1"

# Folders of a repository. `commits` gives the commit of each tag.
kubeflow:
  version: "26.03"
  git: https://github.com/kubeflow/manifests
  commits:
    "26.03": d68ebc7fab366ab40ddd1541d2ec22febb31bc83
    v1.11.0: 854bd3a21044f767204def71b2dcda83e376891f
  paths: [applications, common, example]
  cites: "kubeflow/manifests at these tags: README.md, example/kustomization.yaml"
kubespray:
  version: v2.31.0
  git: https://github.com/kubernetes-sigs/kubespray
  commits: {v2.31.0: 1c9add48975060f45396b34d8e022c30d7f80dab}
  paths: [LICENSE, ansible.cfg, cluster.yml, playbooks, plugins, requirements.txt, roles, scale.yml]
  # The versions that it installs, and the Pythons on which its Ansible runs.
  kubernetes: {oldest: 1.33.0, newest: 1.35.4}
  pythons: ["3.13", "3.12", "3.11"]
  cites: "kubernetes-sigs/kubespray v2.31.0: roles/kubespray_defaults/vars/main/checksums.yml, docs/ansible/ansible.md"
nvkind:
  version: 24c190e
  git: https://github.com/NVIDIA/nvkind
  commits: {24c190e: 24c190e165d43a2f20589cb779a4db5b2af0313f}
  paths: [LICENSE, cmd, go.mod, go.sum, pkg, vendor]
  cites: "NVIDIA/nvkind, which has no tags, at that commit: README.md"
argo-workflows:
  version: v3.7.3
  git: https://github.com/argoproj/argo-workflows
  commits: {v3.7.3: bded09fe4abd37cb98d7fc81b4c14a6f5034e9ab}
  paths: [manifests]
  cites: "kubeflow/manifests 26.03: applications/pipeline/upstream/third-party/argo/base/kustomization.yaml"
jobset:
  version: v0.10.1
  git: https://github.com/kubernetes-sigs/jobset
  commits: {v0.10.1: da72d32bb0060354aa04b1a5868f3b363b088446}
  paths: [config]
  cites: "kubeflow/manifests 26.03: applications/trainer/upstream/third-party/jobset/kustomization.yaml"
metallb:
  version: v0.16.1
  git: https://github.com/metallb/metallb
  commits: {v0.16.1: 791dfcc63ced7a6b3e869131eae75e645150fff0}
  paths: [config/manifests/metallb-native.yaml]
  cites: "metallb/metallb v0.16.1: website/content/installation/_index.md"

# The CUDA release is each Dockerfile's NVIDIA_REQUIRE_CUDA. The generations are those of the framework's own builds.
notebooks:
  cuda_images:
    - image: ghcr.io/kubeflow/kubeflow/notebook-servers/jupyter-pytorch-cuda-full:v1.10.0
      cuda: "12.4"
      generations: [maxwell, pascal, volta, turing, ampere, ada, hopper]
    - image: ghcr.io/kubeflow/kubeflow/notebook-servers/jupyter-pytorch-cuda-full:v1.11.0
      cuda: "13.0"
      generations: [turing, ampere, ada, hopper, blackwell]
    - image: ghcr.io/kubeflow/kubeflow/notebook-servers/jupyter-tensorflow-cuda-full:v1.10.0
      cuda: "12.3"
      generations: [pascal, volta, turing, ampere, ada, hopper]
  cites: "kubeflow/kubeflow v1.10.0 and kubeflow/notebooks v1.11.0: components/example-notebook-servers; pytorch/pytorch: RELEASE.md"

jobset-image:
  image: registry.k8s.io/jobset/jobset:v0.10.1
  cites: "kubernetes-sigs/jobset v0.10.1: .github/ISSUE_TEMPLATE/new-release.md"
traefik:
  image: docker.io/library/traefik:v3.7.9
  cites: "traefik/traefik v3.7.9: script/deploy.sh, docs/content/reference/dynamic-configuration/kubernetes-crd-rbac.yml"
pause:
  image: registry.k8s.io/pause:3.10.1
  cites: kubernetes/kubernetes v1.34.3, as printed by `kubeadm config images list`
busybox:
  image: registry.k8s.io/e2e-test-images/busybox:1.37.0-1
  cites: "kubernetes/kubernetes: test/utils/image/manifest.go"
kube-router:
  image: docker.io/cloudnativelabs/kube-router:v2.11.1
  cites: "cloudnativelabs/kube-router v2.11.1: .github/workflows/ci-container.yml, daemonset/kubeadm-kuberouter.yaml"
device-plugin:
  image: nvcr.io/nvidia/k8s-device-plugin:v0.20.2
  cites: &operator "NVIDIA/gpu-operator v26.7.3: deployments/gpu-operator/values.yaml"
dcgm-exporter:
  image: nvcr.io/nvidia/k8s/dcgm-exporter:4.7.0-4.9.0-distroless
  cites: *operator
gpu-operator-image:
  image: nvcr.io/nvidia/gpu-operator:v26.7.3
  cites: *operator
cuda-sample:
  image: nvcr.io/nvidia/k8s/cuda-sample:vectoradd-cuda12.5.0-ubuntu22.04
  cites: "NVIDIA/gpu-operator v26.7.3: tests/gpu-pod.yaml"
local-path-provisioner:
  image: docker.io/rancher/local-path-provisioner:v0.0.39
  cites: "rancher/local-path-provisioner v0.0.39: deploy/local-path-storage.yaml"
nfs-subdir-provisioner:
  image: registry.k8s.io/sig-storage/nfs-subdir-external-provisioner:v4.0.2
  cites: "kubernetes-sigs/nfs-subdir-external-provisioner 59a3ca2: deploy/deployment.yaml"
cluster-autoscaler:
  image: registry.k8s.io/autoscaling/cluster-autoscaler:v1.36.1
  minors: {"1.33": v1.33.6, "1.34": v1.34.5, "1.35": v1.35.2}
  cites: "kubernetes/autoscaler: its tags cluster-autoscaler-VERSION; cluster-autoscaler/charts/cluster-autoscaler/values.yaml"
kind-node:
  image: docker.io/kindest/node:v1.36.1@sha256:3489c7674813ba5d8b1a9977baea8a6e553784dab7b84759d1014dbd78f7ebd5
  cites: "kubernetes-sigs/kind v0.32.0: pkg/apis/config/defaults/image.go"
nfs-ganesha:
  image: registry.k8s.io/sig-storage/nfs-provisioner:v4.0.8
  cites: "kubernetes-sigs/nfs-ganesha-server-and-external-provisioner 7027d65: deploy/kubernetes/deployment.yaml"

# apt repositories. Each one's signing key comes from its own site, over TLS.
nvidia-toolkit:
  version: 1.20.3-1
  repository: https://nvidia.github.io/libnvidia-container
  cites: >-
    NVIDIA/libnvidia-container 52a8c195: stable/deb/nvidia-container-toolkit.list;
    NVIDIA/cloud-native-docs 12b15219e: container-toolkit/install-guide.md, container-toolkit/release-notes.md
nvidia-driver:
  repository: https://developer.download.nvidia.com/compute/cuda/repos
  # For Flatcar: flatcar/bootengine 6c2fba4: dracut/99setup-root/initrd-setup-root-after-ignition
  flatcar: https://update.release.flatcar-linux.net
  keys: {debian12: 3bf863cc.pub, debian13: 8793F200.pub}
  cites: >-
    NVIDIA/gpu-driver-container 06a208c: ubuntu26.04/install.sh. No upstream source gives the names for Debian; they are
    from public install scripts.

containerd:
  packages: [containerd, runc]
  cites: &debian the package index of Debian 13
iptables:
  packages: [iptables]
  cites: *debian
routed-network:
  packages: [containernetworking-plugins, nftables]
  cites: *debian
pool:
  packages: [fuse3, mergerfs, nfs-kernel-server]
  cites: *debian
nfs-client:
  packages: [nfs-common, nftables]
  cites: *debian
nfs-server:
  families: {debian: [nfs-kernel-server], rhel: [nfs-utils]}
  cites: "the package index of Debian 13; kubernetes-sigs/nfs-ganesha-server-and-external-provisioner 7027d65: deploy/base/Dockerfile"
