apiVersion: sqs.aws.upbound.io/v1beta1
kind: Queue
metadata:
  name: shop-shipments
spec:
  forProvider:
    region: us-east-1
    visibilityTimeoutSeconds: 120
    messageRetentionSeconds: 172800
    tags:
      team: shop
  writeConnectionSecretToRef:
    namespace: default
    name: shop-shipments
