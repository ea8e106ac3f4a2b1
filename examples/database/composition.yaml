# What a team gets: PostgreSQL, inside a security group of its own.
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: postgres-on-rds
spec:
  compositeTypeRef: {apiVersion: platform.example.org/v1, kind: XDatabase}
  mode: Pipeline
  pipeline:
    - step: resources
      functionRef: {name: function-patch-and-transform}
      input:
        apiVersion: pt.fn.crossplane.io/v1beta1
        kind: Resources
        resources:
          - name: firewall
            base:
              apiVersion: ec2.aws.upbound.io/v1beta1
              kind: SecurityGroup
              spec:
                forProvider:
                  description: PostgreSQL from private networks only
                  ingress:
                    - {protocol: tcp, fromPort: 5432, toPort: 5432, cidrBlocks: [10.0.0.0/8]}
            patches:
              - {type: FromCompositeFieldPath, fromFieldPath: spec.region, toFieldPath: spec.forProvider.region}
          - name: server
            base:
              apiVersion: rds.aws.upbound.io/v1beta3
              kind: Instance
              spec:
                forProvider:
                  engine: postgres
                  engineVersion: "17"
                  storageEncrypted: true
                  publiclyAccessible: false
                  applyImmediately: true
                  vpcSecurityGroupIdSelector: {matchControllerRef: true}
            patches:
              - {type: FromCompositeFieldPath, fromFieldPath: spec.region, toFieldPath: spec.forProvider.region}
              - {type: FromCompositeFieldPath, fromFieldPath: spec.storageGB, toFieldPath: spec.forProvider.allocatedStorage}
              - type: FromCompositeFieldPath
                fromFieldPath: spec.size
                toFieldPath: spec.forProvider.instanceClass
                transforms:
                  - {type: map, map: {small: db.t4g.small, large: db.m6g.large}}
              - {type: ToCompositeFieldPath, fromFieldPath: status.atProvider.address, toFieldPath: status.host}
            connectionDetails:
              - {name: host, type: FromConnectionSecretKey, fromConnectionSecretKey: address}
              - {name: port, type: FromConnectionSecretKey, fromConnectionSecretKey: port}
              - {name: username, type: FromConnectionSecretKey, fromConnectionSecretKey: username}
              - {name: password, type: FromConnectionSecretKey, fromConnectionSecretKey: password}
