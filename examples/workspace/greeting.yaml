# A file on the server, and a password. Neither needs a cloud.
apiVersion: opentofu.upbound.io/v1beta1
kind: Workspace
metadata:
  name: greeting
spec:
  writeConnectionSecretToRef: {namespace: default, name: greeting}
  forProvider:
    source: Inline
    varmap:
      path: /tmp/kedge-greeting.txt
    module: |
      variable "path" { type = string }

      resource "random_password" "admin" { length = 24 }

      resource "local_file" "greeting" {
        filename = var.path
        content  = "hello\n"
      }

      output "file" { value = local_file.greeting.filename }

      output "password" {
        value     = random_password.admin.result
        sensitive = true
      }
