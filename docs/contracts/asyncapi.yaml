asyncapi: 3.0.0
channels:
  claims:
    address: kedge.claims.{namespace}
    description: Captured by the stream KEDGE_CLAIMS. A request is answered once the
      message is on disk.
    messages:
      bare:
        contentType: application/yaml
        payload:
          description: One namespaced object, but not a Secret. `kedge schema` describes
            each kind's fields.
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              properties:
                name:
                  type: string
                namespace:
                  description: If given, it must be the subject's.
                  type: string
              required:
              - name
              type: object
          required:
          - apiVersion
          - kind
          - metadata
          type: object
        summary: A manifest to apply, in YAML or JSON.
      binary:
        contentType: application/yaml
        headers:
          properties:
            ce-id:
              description: At most 256 bytes. Outcomes give it as their cause.
              minLength: 1
              type: string
            ce-source:
              description: Who publishes. With the id, it tells a repeat from a new
                event.
              minLength: 1
              type: string
            ce-specversion:
              const: "1.0"
              type: string
            ce-type:
              enum:
              - io.kedge.claim.apply
              - io.kedge.claim.delete
              type: string
            traceparent:
              description: A W3C trace context, which kedge continues.
              type: string
          required:
          - ce-specversion
          - ce-type
          - ce-source
          - ce-id
          type: object
        payload:
          description: One namespaced object, but not a Secret. `kedge schema` describes
            each kind's fields.
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              properties:
                name:
                  type: string
                namespace:
                  description: If given, it must be the subject's.
                  type: string
              required:
              - name
              type: object
          required:
          - apiVersion
          - kind
          - metadata
          type: object
        summary: A CloudEvent in binary mode. Its body is YAML or JSON.
      structured:
        contentType: application/cloudevents+json
        payload:
          $ref: ./claim.schema.json
        summary: A CloudEvent in structured mode.
    parameters:
      namespace:
        description: The one namespace that the message acts in.
  outcomes:
    address: kedge.events.{type}.{namespace}.{kind}.{name}
    description: Kept in the stream KEDGE_EVENTS. An outcome can come more than once,
      under the same id.
    messages:
      accepted:
        contentType: application/cloudevents+json
        correlationId:
          location: $message.payload#/causationid
        name: io.kedge.accepted
        payload:
          allOf:
          - $ref: ./outcome.schema.json
          - properties:
              type:
                const: io.kedge.accepted
        summary: The change is stored.
      braked:
        contentType: application/cloudevents+json
        correlationId:
          location: $message.payload#/causationid
        name: io.kedge.braked
        payload:
          allOf:
          - $ref: ./outcome.schema.json
          - properties:
              type:
                const: io.kedge.braked
        summary: The brake has come on.
      contested:
        contentType: application/cloudevents+json
        correlationId:
          location: $message.payload#/causationid
        name: io.kedge.contested
        payload:
          allOf:
          - $ref: ./outcome.schema.json
          - properties:
              type:
                const: io.kedge.contested
        summary: Something has begun to undo kedge's repairs.
      deleted:
        contentType: application/cloudevents+json
        correlationId:
          location: $message.payload#/causationid
        name: io.kedge.deleted
        payload:
          allOf:
          - $ref: ./outcome.schema.json
          - properties:
              type:
                const: io.kedge.deleted
        summary: The object and all that it made are gone.
      drift-detected:
        contentType: application/cloudevents+json
        correlationId:
          location: $message.payload#/causationid
        name: io.kedge.drift-detected
        payload:
          allOf:
          - $ref: ./outcome.schema.json
          - properties:
              type:
                const: io.kedge.drift-detected
        summary: A cloud resource was changed behind kedge's back.
      drift-repaired:
        contentType: application/cloudevents+json
        correlationId:
          location: $message.payload#/causationid
        name: io.kedge.drift-repaired
        payload:
          allOf:
          - $ref: ./outcome.schema.json
          - properties:
              type:
                const: io.kedge.drift-repaired
        summary: A cloud resource was put right.
      failed:
        contentType: application/cloudevents+json
        correlationId:
          location: $message.payload#/causationid
        name: io.kedge.failed
        payload:
          allOf:
          - $ref: ./outcome.schema.json
          - properties:
              type:
                const: io.kedge.failed
        summary: Its reconcile failed. Unless it is stalled, kedge keeps trying.
      ready:
        contentType: application/cloudevents+json
        correlationId:
          location: $message.payload#/causationid
        name: io.kedge.ready
        payload:
          allOf:
          - $ref: ./outcome.schema.json
          - properties:
              type:
                const: io.kedge.ready
        summary: The object is Ready and Synced for its present spec.
      rejected:
        contentType: application/cloudevents+json
        correlationId:
          location: $message.payload#/causationid
        name: io.kedge.rejected
        payload:
          allOf:
          - $ref: ./outcome.schema.json
          - properties:
              type:
                const: io.kedge.rejected
        summary: Nothing was stored, and problems says why.
    parameters:
      kind:
        description: The object's kind. All but letters, digits and - is percent-encoded,
          and _ stands for none.
      name:
        description: The object's name. All but letters, digits and - is percent-encoded,
          and _ stands for none.
      namespace:
        description: The object's namespace. All but letters, digits and - is percent-encoded,
          and _ stands for none.
      type:
        enum:
        - accepted
        - rejected
        - ready
        - failed
        - deleted
        - drift-detected
        - drift-repaired
        - contested
        - braked
info:
  description: 'Publish manifests to kedge, and hear what became of them. Generated
    from the code: do not edit.'
  title: kedge
  version: "1"
operations:
  receiveClaim:
    action: receive
    channel:
      $ref: '#/channels/claims'
  sendOutcome:
    action: send
    channel:
      $ref: '#/channels/outcomes'
servers:
  embedded:
    description: The default address of `kedge serve`.
    host: 127.0.0.1:4222
    protocol: nats
    security:
    - description: From `kedge token nats NAMESPACE`.
      type: userPassword
