apiVersion: platform.example.org/v1
kind: Database
metadata:
  name: orders
spec:
  size: small
  storageGB: 50
  writeConnectionSecretToRef:
    name: orders-database
