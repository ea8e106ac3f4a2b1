# The kind of the older, community provider. It is the same resource as an Instance.
apiVersion: database.aws.crossplane.io/v1beta1
kind: RDSInstance
metadata:
  name: shop-reports
spec:
  forProvider:
    region: us-east-1
    engine: postgres
    engineVersion: "17"
    dbInstanceClass: db.t4g.micro
    allocatedStorage: 20
    masterUsername: reports
    publiclyAccessible: false
    skipFinalSnapshotBeforeDeletion: true
    dbSubnetGroupNameRef:
      name: shop-data
    vpcSecurityGroupIDRefs:
      - name: shop-database
    tags:
      - key: team
        value: shop
  writeConnectionSecretToRef:
    namespace: default
    name: shop-reports
