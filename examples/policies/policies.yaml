# Company automation owns these tags, on every resource.
apiVersion: kedge.io/v1alpha1
kind: DriftPolicy
metadata: {name: platform-tags}
spec:
  ignoreFields: [tags.platform_*]
---
# A person decides whether a vanished database is restored or made again.
apiVersion: kedge.io/v1alpha1
kind: DriftPolicy
metadata: {name: databases}
spec:
  selector: {kinds: [Instance.rds.aws.upbound.io, Bucket]}
  vanished: Wait
---
# Firewalls are checked often, and nothing may be added to them.
apiVersion: kedge.io/v1alpha1
kind: DriftPolicy
metadata: {name: firewalls}
spec:
  selector: {kinds: [SecurityGroup]}
  maxStaleness: 10s
  undeclared: Revert
