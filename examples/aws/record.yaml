# The name is relative to the zone: this is store.shop.kedge.test.
apiVersion: route53.aws.upbound.io/v1beta2
kind: Record
metadata:
  name: shop-store
spec:
  forProvider:
    zoneIdRef:
      name: shop
    name: store
    type: A
    ttl: 300
    records: [192.0.2.10, 192.0.2.11]
