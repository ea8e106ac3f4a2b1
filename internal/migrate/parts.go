package migrate

import (
	"slices"

	"github.com/kedge/kedge/internal/jsonvalue"
)

// part says that a type's resources each hold some of what another type's state repeats in an attribute.
type part struct {
	// by is the attribute that names the whole.
	typ, by, whole, attribute string
}

var partTypes = []part{
	{"aws_security_group_rule", "security_group_id", "aws_security_group", ""},
	{"aws_vpc_security_group_ingress_rule", "security_group_id", "aws_security_group", "ingress"},
	{"aws_vpc_security_group_egress_rule", "security_group_id", "aws_security_group", "egress"},
	{"aws_route", "route_table_id", "aws_route_table", "route"},
	{"aws_internet_gateway_attachment", "internet_gateway_id", "aws_internet_gateway", "vpc_id"},
	{"aws_nat_gateway", "allocation_id", "aws_eip", "network_interface"},
	{"aws_eip_association", "allocation_id", "aws_eip", "network_interface"},
	{"aws_eip_association", "allocation_id", "aws_eip", "instance"},
	{"aws_network_acl_rule", "network_acl_id", "aws_network_acl", "ingress"},
	{"aws_network_acl_rule", "network_acl_id", "aws_network_acl", "egress"},
	{"aws_iam_role_policy", "role", "aws_iam_role", "inline_policy"},
	{"aws_iam_role_policy_attachment", "role", "aws_iam_role", "managed_policy_arns"},
	{"aws_iam_policy_attachment", "roles", "aws_iam_role", "managed_policy_arns"},
	{"aws_rds_cluster_role_association", "db_cluster_identifier", "aws_rds_cluster", "iam_roles"},
	{"aws_route53_zone_association", "zone_id", "aws_route53_zone", "vpc"},
	{"aws_kms_key_policy", "key_id", "aws_kms_key", "policy"},
	{"aws_secretsmanager_secret_policy", "secret_arn", "aws_secretsmanager_secret", "policy"},
	{"aws_sns_topic_policy", "arn", "aws_sns_topic", "policy"},
	{"aws_sqs_queue_policy", "queue_url", "aws_sqs_queue", "policy"},
	{"aws_sqs_queue_redrive_policy", "queue_url", "aws_sqs_queue", "redrive_policy"},
	{"aws_sqs_queue_redrive_allow_policy", "queue_url", "aws_sqs_queue", "redrive_allow_policy"},
	{"aws_s3_bucket_accelerate_configuration", "bucket", "aws_s3_bucket", "acceleration_status"},
	{"aws_s3_bucket_cors_configuration", "bucket", "aws_s3_bucket", "cors_rule"},
	{"aws_s3_bucket_lifecycle_configuration", "bucket", "aws_s3_bucket", "lifecycle_rule"},
	{"aws_s3_bucket_logging", "bucket", "aws_s3_bucket", "logging"},
	{"aws_s3_bucket_object_lock_configuration", "bucket", "aws_s3_bucket", "object_lock_configuration"},
	{"aws_s3_bucket_policy", "bucket", "aws_s3_bucket", "policy"},
	{"aws_s3_bucket_replication_configuration", "bucket", "aws_s3_bucket", "replication_configuration"},
	{"aws_s3_bucket_request_payment_configuration", "bucket", "aws_s3_bucket", "request_payer"},
	{"aws_s3_bucket_server_side_encryption_configuration", "bucket", "aws_s3_bucket", "server_side_encryption_configuration"},
	{"aws_s3_bucket_versioning", "bucket", "aws_s3_bucket", "versioning"},
	{"aws_s3_bucket_website_configuration", "bucket", "aws_s3_bucket", "website"},
	{"google_container_node_pool", "cluster", "google_container_cluster", "node_pool"},
	{"google_container_node_pool", "cluster", "google_container_cluster", "node_config"},
	{"azurerm_subnet", "virtual_network_name", "azurerm_virtual_network", "subnet"},
	{"azurerm_virtual_network_dns_servers", "virtual_network_id", "azurerm_virtual_network", "dns_servers"},
	{"azurerm_network_security_rule", "network_security_group_name", "azurerm_network_security_group", "security_rule"},
	{"azurerm_route", "route_table_name", "azurerm_route_table", "route"},
	{"azurerm_storage_account_network_rules", "storage_account_id", "azurerm_storage_account", "network_rules"},
}

// parts holds, by a whole's type and name, the attributes that other resources of the state declare.
// Declared in both places, one would undo the other.
type parts map[[2]string][]string

func partsIn(instances []instance) parts {
	found := parts{}
	for _, i := range instances {
		for _, p := range partTypes {
			if p.typ != i.typ {
				continue
			}
			if p.attribute == "" {
				p.attribute = textAt(i.attributes, "type")
			}
			for _, item := range jsonvalue.Items(plain(i.attributes[p.by])) {
				name, _ := item.(string)
				if key := [2]string{p.whole, name}; name != "" && !slices.Contains(found[key], p.attribute) {
					found[key] = append(found[key], p.attribute)
				}
			}
		}
	}
	return found
}

func (p parts) takeOut(whole instance, values map[string]any) {
	for _, name := range []string{"id", "arn", "name"} {
		for _, attribute := range p[[2]string{whole.typ, textAt(whole.attributes, name)}] {
			delete(values, attribute)
		}
	}
}
