apiVersion: v1
kind: Secret
metadata: {namespace: crossplane-system, name: dns}
stringData:
  key: hmac-sha256:kedge:BASE64
---
apiVersion: dns.example.org/v1alpha1
kind: ProviderConfig
metadata:
  name: default
spec:
  server: ns1.example.org:53
  zone: example.org
  credentials:
    source: Secret
    secretRef: {namespace: crossplane-system, name: dns, key: key}
