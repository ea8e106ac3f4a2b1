# A database's subnet group needs two availability zones.
apiVersion: ec2.aws.upbound.io/v1beta1
kind: Subnet
metadata:
  name: shop-data-a
  labels:
    tier: shop-data
spec:
  forProvider:
    region: us-east-1
    availabilityZone: us-east-1a
    cidrBlock: 10.42.1.0/24
    mapPublicIpOnLaunch: false
    vpcIdRef:
      name: shop
    tags:
      team: shop
---
apiVersion: ec2.aws.upbound.io/v1beta1
kind: Subnet
metadata:
  name: shop-data-b
  labels:
    tier: shop-data
spec:
  forProvider:
    region: us-east-1
    availabilityZone: us-east-1b
    cidrBlock: 10.42.2.0/24
    mapPublicIpOnLaunch: false
    vpcIdRef:
      name: shop
    tags:
      team: shop
