# The list is the whole list: any other inbound rule is revoked.
apiVersion: ec2.aws.upbound.io/v1beta1
kind: SecurityGroup
metadata:
  name: shop-database
  labels:
    tier: shop-data
spec:
  forProvider:
    region: us-east-1
    description: PostgreSQL from inside the VPC
    vpcIdRef:
      name: shop
    ingress:
      - protocol: tcp
        fromPort: 5432
        toPort: 5432
        cidrBlocks: [10.42.0.0/16]
    tags:
      team: shop
