# Bucket names are shared by all AWS accounts, so choose your own.
apiVersion: s3.aws.upbound.io/v1beta2
kind: Bucket
metadata:
  name: kedge-example-shop-invoices
spec:
  forProvider:
    region: us-east-1
    tags:
      team: shop
