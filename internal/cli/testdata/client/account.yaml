apiVersion: aws.upbound.io/v1beta1
kind: ProviderConfig
metadata: {name: default}
spec:
  region: us-east-1
  credentials:
    source: Secret
    secretRef: {namespace: platform, name: aws, key: credentials}
---
apiVersion: v1
kind: Secret
metadata:
  name: aws
  namespace: platform
  annotations: {copied-by-a-tool: hunter2}
stringData:
  credentials: |
    [default]
    aws_access_key_id = kedge
    aws_secret_access_key = hunter2
