# Each reads a kubeconfig from a Secret, such as the connection secret of an EKS ClusterAuth.
apiVersion: kubernetes.crossplane.io/v1alpha1
kind: ProviderConfig
metadata:
  name: default
spec:
  credentials:
    source: Secret
    secretRef: {namespace: crossplane-system, name: production, key: kubeconfig}
---
apiVersion: helm.crossplane.io/v1beta1
kind: ProviderConfig
metadata:
  name: default
spec:
  credentials:
    source: Secret
    secretRef: {namespace: crossplane-system, name: production, key: kubeconfig}
---
# Plain resources go through the ClusterProviderConfig that has their StoreConfig's name.
apiVersion: kubernetes.m.crossplane.io/v1alpha1
kind: ClusterProviderConfig
metadata:
  name: production
spec:
  credentials:
    source: Secret
    secretRef: {namespace: crossplane-system, name: production, key: kubeconfig}
