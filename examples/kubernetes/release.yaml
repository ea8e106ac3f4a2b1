apiVersion: v1
kind: Secret
metadata: {name: greeter, namespace: default}
stringData:
  values.yaml: |
    greeting: good morning
  token: change,this,token
---
apiVersion: helm.crossplane.io/v1beta1
kind: Release
metadata:
  name: greeter
spec:
  rollbackLimit: 1
  forProvider:
    namespace: greetings
    chart:
      # The chart in the folder beside this file, published with `helm package` and `helm repo index`.
      repository: https://charts.example.com
      name: greeter
      version: 1.0.0
    values:
      replicas: 2
    valuesFrom:
      - secretKeyRef: {namespace: default, name: greeter}
    set:
      - name: token
        valueFrom:
          secretKeyRef: {namespace: default, name: greeter, key: token}
  connectionDetails:
    - {apiVersion: v1, kind: Service, name: greeter, fieldPath: spec.clusterIP, toConnectionSecretKey: host}
  writeConnectionSecretToRef: {namespace: default, name: greeter-connection}
