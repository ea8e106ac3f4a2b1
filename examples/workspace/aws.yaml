# Gives each module that uses it an AWS provider, with the credentials in a Secret.
apiVersion: tf.upbound.io/v1beta1
kind: ProviderConfig
metadata:
  name: aws
spec:
  credentials:
    - filename: aws.ini
      source: Secret
      secretRef: {namespace: crossplane-system, name: aws, key: credentials}
  configuration: |
    provider "aws" {
      region                   = "us-east-1"
      shared_credentials_files = ["aws.ini"]
    }
