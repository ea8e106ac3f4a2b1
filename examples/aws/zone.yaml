apiVersion: route53.aws.upbound.io/v1beta1
kind: Zone
metadata:
  name: shop
spec:
  forProvider:
    name: shop.kedge.test
    comment: The shop's public names
    tags:
      team: shop
