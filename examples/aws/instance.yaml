# With no passwordSecretRef, kedge makes up a password and keeps it in the connection secret.
apiVersion: rds.aws.upbound.io/v1beta3
kind: Instance
metadata:
  name: shop-orders
spec:
  forProvider:
    region: us-east-1
    engine: postgres
    engineVersion: "17"
    instanceClass: db.t4g.micro
    allocatedStorage: 20
    storageEncrypted: true
    publiclyAccessible: false
    backupRetentionPeriod: 7
    dbName: orders
    username: shop
    dbSubnetGroupNameRef:
      name: shop-data
    parameterGroupNameRef:
      name: shop-postgres
    vpcSecurityGroupIdSelector:
      matchLabels:
        tier: shop-data
    tags:
      team: shop
  writeConnectionSecretToRef:
    namespace: default
    name: shop-orders
