# The claim comes before its definition on purpose.
apiVersion: example.org/v1
kind: Network
metadata: {name: shop, labels: {team: web}}
spec: {cidr: 10.0.0.0/16}
---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: network}
spec:
  compositeTypeRef: {apiVersion: example.org/v1, kind: XNetwork}
  resources:
    - name: vpc
      base:
        apiVersion: ec2.aws.upbound.io/v1beta1
        kind: VPC
        spec:
          forProvider: {region: us-east-1}
      patches:
        - {fromFieldPath: spec.cidr, toFieldPath: spec.forProvider.cidrBlock}
    - name: group
      base:
        apiVersion: ec2.aws.upbound.io/v1beta1
        kind: SecurityGroup
        spec:
          forProvider:
            region: us-east-1
            vpcIdSelector: {matchControllerRef: true}
            ingress: []
---
apiVersion: apiextensions.crossplane.io/v1
kind: CompositeResourceDefinition
metadata: {name: xnetworks.example.org}
spec:
  group: example.org
  names: {kind: XNetwork, plural: xnetworks}
  claimNames: {kind: Network, plural: networks}
  versions:
    - name: v1
      served: true
      referenceable: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                cidr: {type: string}
