# Linux with what the sandbox needs, for macOS and Windows. See docs/sandbox.md.
# It is x86-64 on every machine, since conda-forge's etcd is not known to exist for Arm.
FROM --platform=linux/amd64 mambaorg/micromamba:2.9.0 AS micromamba
FROM --platform=linux/amd64 golang:1.25-bookworm AS go
FROM --platform=linux/amd64 node:22-bookworm

# micromamba installs etcd and Kubernetes. Go builds Pulumi where its official release cannot be downloaded.
COPY --from=micromamba /bin/micromamba /usr/local/bin/micromamba
COPY --from=go /usr/local/go /usr/local/go
ENV PATH=/usr/local/go/bin:$PATH
