apiVersion: ec2.aws.upbound.io/v1beta1
kind: VPC
metadata:
  name: shop
spec:
  forProvider:
    region: us-east-1
    cidrBlock: 10.42.0.0/16
    enableDnsSupport: true
    enableDnsHostnames: true
    tags:
      team: shop
