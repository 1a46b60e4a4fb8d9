---
plugin: baregpu.cluster.nodes
controllers: head
workers:
  - {name: head, address: 198.51.100.141}
  - {name: store, address: 198.51.100.142, vars: {lab_machine: qemu, lab_cpus: 2}}
