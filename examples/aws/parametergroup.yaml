apiVersion: rds.aws.upbound.io/v1beta1
kind: ParameterGroup
metadata:
  name: shop-postgres
spec:
  forProvider:
    region: us-east-1
    family: postgres17
    description: Logs slow statements
    parameter:
      - name: log_min_duration_statement
        value: "750"
    tags:
      team: shop
