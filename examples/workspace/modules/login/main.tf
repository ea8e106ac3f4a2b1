resource "random_password" "this" {
  length = var.length
}

output "username" {
  description = "The name to sign in with."
  value       = lower(var.user)
}

output "password" {
  value     = random_password.this.result
  sensitive = true
}

output "digest" {
  value     = sha256("${var.pepper}${random_password.this.result}")
  sensitive = true
}
