# The Deployment goes to the cluster whose StoreConfig mirrors the App's namespace: see ../secrets/cluster.yaml.
apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: apps.example.org
spec:
  group: example.org
  names: {kind: App, plural: apps}
  versions:
    - name: v1
      served: true
      referenceable: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [image]
              properties:
                image: {type: string}
            status:
              type: object
              properties:
                available: {type: integer}
---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: app
spec:
  compositeTypeRef: {apiVersion: example.org/v1, kind: App}
  mode: Pipeline
  pipeline:
    - step: render
      functionRef: {name: function-patch-and-transform}
      input:
        apiVersion: pt.fn.crossplane.io/v1beta1
        kind: Resources
        resources:
          - name: deployment
            base:
              apiVersion: apps/v1
              kind: Deployment
              spec:
                replicas: 2
                template:
                  spec:
                    containers: [{name: app}]
            patches:
              - {fromFieldPath: metadata.name, toFieldPath: metadata.name}
              - {fromFieldPath: metadata.name, toFieldPath: spec.selector.matchLabels.app}
              - {fromFieldPath: metadata.name, toFieldPath: spec.template.metadata.labels.app}
              - {fromFieldPath: spec.image, toFieldPath: "spec.template.spec.containers[0].image"}
              - {type: ToCompositeFieldPath, fromFieldPath: status.availableReplicas, toFieldPath: status.available}
            readinessChecks:
              - type: MatchCondition
                matchCondition: {type: Available, status: "True"}
---
apiVersion: example.org/v1
kind: App
metadata: {name: web, namespace: default}
spec:
  image: images.example.com/web:1
