apiVersion: kubernetes.crossplane.io/v1alpha2
kind: Object
metadata:
  name: shop
spec:
  readiness:
    policy: DeriveFromCelQuery
    celQuery: object.status.phase == "Active"
  forProvider:
    manifest:
      apiVersion: v1
      kind: Namespace
---
apiVersion: kubernetes.crossplane.io/v1alpha2
kind: Object
metadata:
  name: shop-settings
spec:
  references:
    - patchesFrom: {name: shop, fieldPath: status.atProvider.manifest.metadata.name}
      toFieldPath: metadata.namespace
  forProvider:
    manifest:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: settings}
      data: {currency: EUR, theme: light}
---
apiVersion: v1
kind: Secret
metadata: {name: shop-database, namespace: default}
stringData: {password: change-this-password}
---
apiVersion: kubernetes.crossplane.io/v1alpha2
kind: Object
metadata:
  name: shop-login
spec:
  references:
    - dependsOn: {name: shop}
    - patchesFrom: {apiVersion: v1, kind: Secret, namespace: default, name: shop-database, fieldPath: data.password}
  forProvider:
    manifest:
      apiVersion: v1
      kind: Secret
      metadata: {name: login, namespace: shop}
      stringData: {username: storefront}
  connectionDetails:
    - {apiVersion: v1, kind: Secret, namespace: shop, name: login, fieldPath: data.username, toConnectionSecretKey: username}
  writeConnectionSecretToRef: {namespace: default, name: shop-login}
