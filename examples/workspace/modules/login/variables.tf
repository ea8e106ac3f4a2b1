variable "user" {
  description = "Whom the login is for."
  type        = string
}

variable "length" {
  description = "How long the password is."
  type        = number
  default     = 24
}

variable "pepper" {
  description = "Mixed into the password's digest."
  type        = string
  sensitive   = true
}
