apiVersion: rds.aws.upbound.io/v1beta1
kind: SubnetGroup
metadata:
  name: shop-data
spec:
  forProvider:
    region: us-east-1
    description: The shop's private subnets
    subnetIdRefs:
      - name: shop-data-a
      - name: shop-data-b
    tags:
      team: shop
