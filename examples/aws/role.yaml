apiVersion: iam.aws.upbound.io/v1beta1
kind: Role
metadata:
  name: shop-worker
spec:
  forProvider:
    description: Ships the shop's orders
    maxSessionDuration: 3600
    assumeRolePolicy: |
      {
        "Version": "2012-10-17",
        "Statement": [
          {"Effect": "Allow", "Principal": {"Service": "ecs-tasks.amazonaws.com"}, "Action": ["sts:AssumeRole"]}
        ]
      }
    inlinePolicy:
      - name: take-shipments
        policy: |
          {
            "Version": "2012-10-17",
            "Statement": [
              {
                "Effect": "Allow",
                "Action": ["sqs:ReceiveMessage", "sqs:DeleteMessage"],
                "Resource": "arn:aws:sqs:us-east-1:*:shop-shipments"
              }
            ]
          }
    tags:
      team: shop
