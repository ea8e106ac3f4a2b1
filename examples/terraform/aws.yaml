# Kinds that the AWS Terraform provider serves, beside two native ones.
apiVersion: kms.aws.upbound.io/v1beta1
kind: Key
metadata:
  name: shop
spec:
  forProvider:
    region: us-east-1
    description: Encrypts the shop's data
    deletionWindowInDays: 7
    tags: {team: shop}
---
apiVersion: kms.aws.upbound.io/v1beta1
kind: Alias
metadata:
  name: shop
spec:
  forProvider:
    region: us-east-1
    targetKeyIdRef: {name: shop}
---
# A native kind that refers to a bridged one.
apiVersion: secretsmanager.aws.upbound.io/v1beta1
kind: Secret
metadata:
  name: shop-token
spec:
  forProvider:
    region: us-east-1
    name: shop-token
    kmsKeyIdRef: {name: shop}
    recoveryWindowInDays: 0
---
apiVersion: sns.aws.upbound.io/v1beta1
kind: Topic
metadata:
  name: orders
spec:
  forProvider:
    region: us-east-1
    displayName: Orders
    tags: {team: shop}
---
apiVersion: sns.aws.upbound.io/v1beta1
kind: TopicPolicy
metadata:
  name: orders
spec:
  forProvider:
    region: us-east-1
    arnRef: {name: orders}
    policy: |
      {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Principal": {"Service": "events.amazonaws.com"}, "Action": "sns:Publish", "Resource": "*"}]}
---
apiVersion: sqs.aws.upbound.io/v1beta1
kind: Queue
metadata:
  name: fulfilment
spec:
  forProvider:
    region: us-east-1
    name: fulfilment
---
# A bridged kind that refers to a native one.
apiVersion: sns.aws.upbound.io/v1beta1
kind: TopicSubscription
metadata:
  name: fulfilment
spec:
  forProvider:
    region: us-east-1
    topicArnRef: {name: orders}
    protocol: sqs
    endpointRef: {name: fulfilment}
    rawMessageDelivery: true
---
apiVersion: dynamodb.aws.upbound.io/v1beta2
kind: Table
metadata:
  name: carts
spec:
  forProvider:
    region: us-east-1
    billingMode: PAY_PER_REQUEST
    hashKey: id
    attribute:
      - {name: id, type: S}
    pointInTimeRecovery: {enabled: true}
    tags: {team: shop}
---
apiVersion: dynamodb.aws.upbound.io/v1beta1
kind: TableItem
metadata:
  name: empty-cart
spec:
  forProvider:
    region: us-east-1
    tableNameRef: {name: carts}
    hashKey: id
    item: '{"id": {"S": "empty"}, "total": {"N": "0"}}'
---
# In v1beta1 a single block is a list of one.
apiVersion: ecr.aws.upbound.io/v1beta1
kind: Repository
metadata:
  name: storefront
spec:
  forProvider:
    region: us-east-1
    imageTagMutability: IMMUTABLE
    imageScanningConfiguration:
      - scanOnPush: true
---
apiVersion: ecr.aws.upbound.io/v1beta1
kind: LifecyclePolicy
metadata:
  name: storefront
spec:
  forProvider:
    region: us-east-1
    repositoryRef: {name: storefront}
    policy: |
      {"rules": [{"rulePriority": 1, "selection": {"tagStatus": "any", "countType": "imageCountMoreThan", "countNumber": 50}, "action": {"type": "expire"}}]}
---
apiVersion: cloudwatchlogs.aws.upbound.io/v1beta1
kind: Group
metadata:
  name: storefront
spec:
  forProvider:
    region: us-east-1
    retentionInDays: 30
---
apiVersion: cloudwatchlogs.aws.upbound.io/v1beta1
kind: Stream
metadata:
  name: checkout
spec:
  forProvider:
    region: us-east-1
    name: checkout
    logGroupNameRef: {name: storefront}
---
apiVersion: cloudwatchlogs.aws.upbound.io/v1beta2
kind: MetricFilter
metadata:
  name: errors
spec:
  forProvider:
    region: us-east-1
    logGroupNameRef: {name: storefront}
    pattern: ERROR
    metricTransformation: {name: Errors, namespace: Shop, value: "1"}
---
apiVersion: cognitoidp.aws.upbound.io/v1beta2
kind: UserPool
metadata:
  name: customers
spec:
  forProvider:
    region: us-east-1
    name: customers
    passwordPolicy: {minimumLength: 12}
    mfaConfiguration: OPTIONAL
    softwareTokenMfaConfiguration: {enabled: true}
    tags: {team: shop}
---
apiVersion: cognitoidp.aws.upbound.io/v1beta1
kind: UserGroup
metadata:
  name: wholesale
spec:
  forProvider:
    region: us-east-1
    name: wholesale
    userPoolIdRef: {name: customers}
    description: Trade customers
---
apiVersion: cognitoidp.aws.upbound.io/v1beta1
kind: UserPoolClient
metadata:
  name: storefront
spec:
  forProvider:
    region: us-east-1
    name: storefront
    userPoolIdRef: {name: customers}
    generateSecret: true
  writeConnectionSecretToRef: {namespace: default, name: storefront-client}
---
apiVersion: iam.aws.upbound.io/v1beta1
kind: User
metadata:
  name: reports
spec:
  forProvider:
    tags: {team: shop}
---
apiVersion: iam.aws.upbound.io/v1beta1
kind: AccessKey
metadata:
  name: reports
spec:
  forProvider:
    userRef: {name: reports}
    status: Active
  writeConnectionSecretToRef: {namespace: default, name: reports-key}
---
apiVersion: iam.aws.upbound.io/v1beta1
kind: Group
metadata:
  name: analysts
spec:
  forProvider:
    path: /shop/
---
apiVersion: v1
kind: Secret
metadata:
  namespace: default
  name: payments
stringData:
  key: not-a-real-payments-key
---
apiVersion: ssm.aws.upbound.io/v1beta1
kind: Parameter
metadata:
  name: payments-key
spec:
  forProvider:
    region: us-east-1
    type: SecureString
    valueSecretRef: {namespace: default, name: payments, key: key}
---
apiVersion: cloudwatchevents.aws.upbound.io/v1beta1
kind: Bus
metadata:
  name: shop
spec:
  forProvider:
    region: us-east-1
    tags: {team: shop}
---
apiVersion: cloudwatchevents.aws.upbound.io/v1beta1
kind: Rule
metadata:
  name: refunds
spec:
  forProvider:
    region: us-east-1
    eventBusNameRef: {name: shop}
    state: ENABLED
    eventPattern: '{"source": ["shop.refunds"]}'
---
apiVersion: kinesis.aws.upbound.io/v1beta2
kind: Stream
metadata:
  name: clicks
spec:
  forProvider:
    region: us-east-1
    shardCount: 1
    retentionPeriod: 48
---
apiVersion: ecs.aws.upbound.io/v1beta2
kind: Cluster
metadata:
  name: shop
spec:
  forProvider:
    region: us-east-1
    tags: {team: shop}
---
apiVersion: glue.aws.upbound.io/v1beta2
kind: CatalogDatabase
metadata:
  name: sales
spec:
  forProvider:
    region: us-east-1
    description: Sales by day
---
apiVersion: apigatewayv2.aws.upbound.io/v1beta2
kind: API
metadata:
  name: storefront
spec:
  forProvider:
    region: us-east-1
    name: storefront
    protocolType: HTTP
    description: The shop's API
---
apiVersion: ec2.aws.upbound.io/v1beta1
kind: EBSVolume
metadata:
  name: search-index
spec:
  forProvider:
    region: us-east-1
    availabilityZone: us-east-1a
    size: 10
    tags: {team: shop}
---
apiVersion: sfn.aws.upbound.io/v1beta1
kind: Activity
metadata:
  name: refunds
spec:
  forProvider:
    region: us-east-1
    tags: {team: shop}
---
apiVersion: ses.aws.upbound.io/v1beta1
kind: Template
metadata:
  name: receipt
spec:
  forProvider:
    region: us-east-1
    subject: Your receipt
    text: Thank you.
