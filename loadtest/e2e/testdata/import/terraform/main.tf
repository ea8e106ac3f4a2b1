# The test adds the providers' sources, and leads the AWS one to moto by its environment.
provider "aws" {
  region                  = "us-east-1"
  s3_use_path_style       = true
  skip_metadata_api_check = true
  default_tags {
    tags = { estate = "shop" }
  }
}

data "aws_caller_identity" "me" {}

module "network" {
  source = "./network"
}

resource "aws_security_group" "web" {
  name   = "web"
  vpc_id = module.network.vpc_id
  ingress {
    protocol    = "tcp"
    from_port   = 443
    to_port     = 443
    cidr_blocks = ["0.0.0.0/0"]
  }
  egress {
    protocol    = "-1"
    from_port   = 0
    to_port     = 0
    cidr_blocks = ["0.0.0.0/0"]
  }
}

resource "aws_security_group" "db" {
  name   = "db"
  vpc_id = module.network.vpc_id
}

resource "aws_vpc_security_group_ingress_rule" "db_from_web" {
  security_group_id            = aws_security_group.db.id
  referenced_security_group_id = aws_security_group.web.id
  ip_protocol                  = "tcp"
  from_port                    = 5432
  to_port                      = 5432
}

resource "aws_db_subnet_group" "orders" {
  name       = "orders"
  subnet_ids = module.network.subnet_ids
}

resource "random_password" "orders" {
  length  = 24
  special = false
}

# The provider waits over a minute for an instance, and half as long for a cluster.
resource "aws_rds_cluster" "orders" {
  cluster_identifier     = "orders"
  engine                 = "aurora-postgresql"
  master_username        = "shop"
  master_password        = random_password.orders.result
  db_subnet_group_name   = aws_db_subnet_group.orders.name
  vpc_security_group_ids = [aws_security_group.db.id]
  skip_final_snapshot    = true
}

# The native kind has no skipDestroy.
resource "aws_db_parameter_group" "orders" {
  name         = "orders"
  family       = "postgres16"
  skip_destroy = true
}

resource "aws_secretsmanager_secret" "orders" {
  name = "shop/orders"
}

resource "aws_secretsmanager_secret_version" "orders" {
  secret_id     = aws_secretsmanager_secret.orders.id
  secret_string = jsonencode({ password = random_password.orders.result })
}

resource "aws_s3_bucket" "uploads" {
  bucket = "shop-uploads"
}

resource "aws_s3_bucket_versioning" "uploads" {
  bucket = aws_s3_bucket.uploads.id
  versioning_configuration {
    status = "Enabled"
  }
}

resource "aws_iam_role" "app" {
  name = "shop-app"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}

resource "aws_iam_policy" "uploads" {
  name = "uploads"
  path = "/shop/"
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "${aws_s3_bucket.uploads.arn}/*" }]
  })
}

resource "aws_iam_role_policy_attachment" "uploads" {
  role       = aws_iam_role.app.name
  policy_arn = aws_iam_policy.uploads.arn
}

output "password" {
  value     = random_password.orders.result
  sensitive = true
}
