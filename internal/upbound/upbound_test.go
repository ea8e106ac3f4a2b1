package upbound

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestLookup(t *testing.T) {
	for _, c := range []struct{ group, kind, want string }{
		{"sns.aws.upbound.io", "Topic", "aws_sns_topic"},
		{"sns.aws.m.upbound.io", "Topic", "aws_sns_topic"},
		{"azure.upbound.io", "ResourceGroup", "azurerm_resource_group"},
		{"azure.m.upbound.io", "ResourceGroup", "azurerm_resource_group"},
		{"azure.azure.upbound.io", "ResourceGroup", ""},
		{"aws.upbound.io", "ProviderConfig", ""},
		{"tf.upbound.io", "Workspace", ""},
		{"sns.aws.example.org", "Topic", ""},
		{"", "Secret", ""},
	} {
		if k, found := Lookup(schema.GroupKind{Group: c.group, Kind: c.kind}); k.Type != c.want || found != (c.want != "") {
			t.Errorf("%s.%s is %q, %t; want %q", c.kind, c.group, k.Type, found, c.want)
		}
	}
}

func TestEveryReferenceHasATarget(t *testing.T) {
	for cloud := range tables {
		for key, l := range tableOf(cloud).links {
			if _, found := Lookup(groupKind(cloud, l.service, l.kind)); !found {
				t.Errorf("%s: %v refers to the unknown %v", cloud, key, l)
			}
		}
	}
}

func TestVagueNamesGetNoReference(t *testing.T) {
	topic, _ := OfType("aws_sns_topic")
	for _, path := range []string{"name", "policy", "arn", "id", "region", "tags"} {
		if r, found := topic.Reference(path, false); found {
			t.Errorf("%s refers to %v", path, r.Target)
		}
	}
}

func TestFieldName(t *testing.T) {
	for snake, want := range map[string]string{
		"name": "name", "kms_key_id": "kmsKeyId", "ipv6_cidr_block": "ipv6CidrBlock", "s3_import": "s3Import",
		"enable_k8s_beta_apis": "enableK8SBetaApis", "hugepage_size_1g": "hugepageSize1G", "error_404_document": "error404Document",
		"enable_resource_name_dns_a_record_on_launch": "enableResourceNameDnsARecordOnLaunch", "nfsv3_enabled": "nfsv3Enabled",
	} {
		if got := FieldName(snake); got != want {
			t.Errorf("%s is %s, want %s", snake, got, want)
		}
	}
}
