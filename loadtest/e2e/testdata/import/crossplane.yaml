# A cluster's objects in the shapes that Crossplane leaves them in. The test fills in each ${…}.
apiVersion: v1
kind: List
items:
- apiVersion: apiextensions.crossplane.io/v1
  kind: CompositeResourceDefinition
  metadata:
    name: xstores.shop.example.org
    finalizers: [defined.apiextensions.crossplane.io]
  spec:
    group: shop.example.org
    names: {kind: XStore, plural: xstores}
    claimNames: {kind: Store, plural: stores}
    defaultCompositeDeletePolicy: Background
    defaultCompositionUpdatePolicy: Automatic
    versions:
    - name: v1
      served: true
      referenceable: true
      schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {storageGB: {type: integer}}}}}}
  status:
    conditions: [{type: Established, status: "True", reason: WatchingCompositeResource}]
- apiVersion: apiextensions.crossplane.io/v1
  kind: CompositeResourceDefinition
  metadata: {name: xmailboxes.shop.example.org}
  spec:
    group: shop.example.org
    names: {kind: XMailbox, plural: xmailboxes}
    versions:
    - {name: v1, served: true, referenceable: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object}}}}}
- apiVersion: apiextensions.crossplane.io/v1
  kind: Composition
  metadata: {name: store}
  spec:
    compositeTypeRef: {apiVersion: shop.example.org/v1, kind: XStore}
    writeConnectionSecretsToNamespace: crossplane-system
    resources:
    - name: firewall
      base:
        apiVersion: ec2.aws.upbound.io/v1beta1
        kind: SecurityGroup
        spec: {forProvider: {region: us-east-1, description: orders}}
    - name: server
      base:
        apiVersion: rds.aws.upbound.io/v1beta1
        kind: Instance
        spec:
          forProvider:
            region: us-east-1
            engine: postgres
            instanceClass: db.t4g.micro
            username: shop
            vpcSecurityGroupIdSelector: {matchControllerRef: true}
          writeConnectionSecretToRef: {namespace: crossplane-system}
      patches:
      - {fromFieldPath: spec.storageGB, toFieldPath: spec.forProvider.allocatedStorage}
      - {fromFieldPath: metadata.uid, toFieldPath: spec.forProvider.identifier, transforms: [{type: string, string: {type: Format, fmt: "store-%s"}}]}
      - {fromFieldPath: metadata.uid, toFieldPath: spec.writeConnectionSecretToRef.name, transforms: [{type: string, string: {type: Format, fmt: "%s-rds"}}]}
      connectionDetails:
      - {name: password, fromConnectionSecretKey: attribute.password}
      - {name: username, fromConnectionSecretKey: username}
    - name: mailbox
      base: {apiVersion: shop.example.org/v1, kind: XMailbox}
- apiVersion: apiextensions.crossplane.io/v1
  kind: Composition
  metadata: {name: mailbox}
  spec:
    compositeTypeRef: {apiVersion: shop.example.org/v1, kind: XMailbox}
    resources:
    - base:
        apiVersion: sqs.aws.upbound.io/v1beta1
        kind: Queue
        spec: {forProvider: {region: us-east-1, delaySeconds: 5}}
- apiVersion: shop.example.org/v1
  kind: XStore
  metadata:
    name: orders-x7k2p
    uid: ${uid}
    generateName: orders-
    finalizers: [composite.apiextensions.crossplane.io]
    labels: {crossplane.io/claim-name: orders, crossplane.io/claim-namespace: shop, crossplane.io/composite: orders-x7k2p}
  spec:
    storageGB: 20
    claimRef: {apiVersion: shop.example.org/v1, kind: Store, name: orders, namespace: shop}
    compositionRef: {name: store}
    compositionRevisionRef: {name: store-5d1f0c2}
    compositionUpdatePolicy: Automatic
    resourceRefs:
    - {apiVersion: ec2.aws.upbound.io/v1beta1, kind: SecurityGroup, name: orders-x7k2p-4qzlm}
    - {apiVersion: rds.aws.upbound.io/v1beta1, kind: Instance, name: orders-x7k2p-9fj2s}
    - {apiVersion: shop.example.org/v1, kind: XMailbox, name: orders-x7k2p-b8w5n}
    writeConnectionSecretToRef: {name: "${uid}", namespace: crossplane-system}
- apiVersion: shop.example.org/v1
  kind: Store
  metadata:
    name: orders
    namespace: shop
    finalizers: [finalizer.apiextensions.crossplane.io]
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: '{"kind":"Store"}'
  spec:
    storageGB: 20
    compositeDeletePolicy: Background
    compositionRef: {name: store}
    compositionRevisionRef: {name: store-5d1f0c2}
    compositionUpdatePolicy: Automatic
    resourceRef: {apiVersion: shop.example.org/v1, kind: XStore, name: orders-x7k2p}
    writeConnectionSecretToRef: {name: orders}
  status:
    conditions: [{type: Ready, status: "True", reason: Available}]
- apiVersion: shop.example.org/v1
  kind: XMailbox
  metadata:
    name: orders-x7k2p-b8w5n
    uid: 0b9c7f52-6a51-4c0e-8d55-3f1f4f1f7a10
    annotations: {crossplane.io/composition-resource-name: mailbox}
  spec:
    compositionRef: {name: mailbox}
    resourceRefs: [{apiVersion: sqs.aws.upbound.io/v1beta1, kind: Queue, name: orders-x7k2p-t6v4c}]
- apiVersion: ec2.aws.upbound.io/v1beta1
  kind: SecurityGroup
  metadata:
    name: orders-x7k2p-4qzlm
    annotations: {crossplane.io/composition-resource-name: firewall, crossplane.io/external-name: "${group}"}
  spec:
    forProvider: {region: us-east-1, description: orders}
- apiVersion: rds.aws.upbound.io/v1beta1
  kind: Instance
  metadata:
    name: orders-x7k2p-9fj2s
    annotations:
      crossplane.io/composition-resource-name: server
      crossplane.io/external-name: ${database}
      crossplane.io/external-create-pending: "2026-03-02T09:00:00Z"
      crossplane.io/external-create-succeeded: "2026-03-02T09:00:01Z"
  spec:
    forProvider: {region: us-east-1, engine: postgres, instanceClass: db.t4g.micro, identifier: "store-${uid}", vpcSecurityGroupIds: ["${group}"]}
    writeConnectionSecretToRef: {name: "${uid}-rds", namespace: crossplane-system}
- apiVersion: sqs.aws.upbound.io/v1beta1
  kind: Queue
  metadata:
    name: orders-x7k2p-t6v4c
    annotations: {crossplane.io/external-name: "${queue}"}
  spec:
    forProvider: {region: us-east-1, delaySeconds: 5}
- apiVersion: s3.aws.upbound.io/v1beta1
  kind: Bucket
  metadata:
    name: uploads
    finalizers: [finalizer.managedresource.crossplane.io]
    annotations: {crossplane.io/external-name: shop-uploads, upjet.crossplane.io/provider-meta: "{}"}
  spec:
    deletionPolicy: Delete
    managementPolicies: ["*"]
    initProvider: {}
    providerConfigRef: {name: default}
    forProvider:
      region: us-east-1
      objectLockEnabled: false
      tags: {team: shop, crossplane-kind: bucket.s3.aws.upbound.io, crossplane-name: uploads}
  status:
    atProvider: {arn: "arn:aws:s3:::shop-uploads"}
- apiVersion: v1
  kind: Secret
  metadata: {name: "${uid}-rds", namespace: crossplane-system}
  type: connection.crossplane.io/v1alpha1
  data: {attribute.password: "${password}", username: c2hvcA==}
- apiVersion: v1
  kind: Secret
  metadata: {name: "${uid}", namespace: crossplane-system}
  type: connection.crossplane.io/v1alpha1
  data: {password: "${password}", username: c2hvcA==}
- apiVersion: v1
  kind: Secret
  metadata: {name: orders, namespace: shop}
  type: connection.crossplane.io/v1alpha1
  data: {password: "${password}", username: c2hvcA==}
