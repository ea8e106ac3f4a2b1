apiVersion: v2
name: kedge
description: Keeps cloud resources as they were declared
version: 0.1.0
# Sidecar containers, and a sleep before a stop.
kubeVersion: ">=1.30.0-0"
