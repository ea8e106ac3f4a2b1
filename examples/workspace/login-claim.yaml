# A claim on the API that `kedge import module examples/workspace/modules/login` writes.
apiVersion: v1
kind: Secret
metadata: {namespace: default, name: pepper}
stringData: {value: not-a-real-pepper}
---
apiVersion: modules.example.org/v1alpha1
kind: Login
metadata: {namespace: default, name: ann}
spec:
  variables:
    user: Ann
  secretVariables:
    pepper: {name: pepper, key: value}
  writeConnectionSecretToRef: {name: ann-login}
