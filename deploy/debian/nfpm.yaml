# deploy/release.sh sets the variables, and runs nfpm from the repository's root.
name: kedge
version: ${VERSION}
arch: ${ARCH}
section: admin
maintainer: The kedge project
license: Apache-2.0
description: |
  control plane that keeps cloud resources as they were declared
  kedge takes Crossplane's manifests unchanged, and needs no Kubernetes.
depends: [ca-certificates, systemd (>= 247)]
suggests: [git]
umask: 0o022
contents:
  - {src: "${STAGE}/kedge", dst: /usr/bin/kedge, expand: true, file_info: {mode: 0o755}}
  - {src: deploy/debian/kedge.service, dst: /lib/systemd/system/kedge.service, file_info: {mode: 0o644}}
  - {src: deploy/debian/sysusers.conf, dst: /usr/lib/sysusers.d/kedge.conf, file_info: {mode: 0o644}}
  - {src: deploy/debian/kedge.env, dst: /etc/kedge/kedge.env, type: config, file_info: {mode: 0o600}}
  - {src: LICENSE, dst: /usr/share/doc/kedge/copyright, file_info: {mode: 0o644}}
scripts:
  postinstall: deploy/debian/postinst
  preremove: deploy/debian/prerm
  postremove: deploy/debian/postrm
