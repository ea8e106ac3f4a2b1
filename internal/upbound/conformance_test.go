//go:build conformance

package upbound

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

func sharedRows(t *testing.T, name string) (rows [][]string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(os.Getenv("KEDGE_SHARED"), "clouds", "kinds", name))
	if err != nil {
		t.Fatalf("KEDGE_SHARED must name the folder of reference material: %v", err)
	}
	for line := range strings.Lines(string(text)) {
		rows = append(rows, strings.Split(strings.TrimSpace(line), "\t"))
	}
	if len(rows) < 2 {
		t.Fatalf("%s has no rows", name)
	}
	return rows[1:]
}

func TestEveryKindIsUpbounds(t *testing.T) {
	rows := sharedRows(t, "all.tsv")
	for _, row := range rows {
		gk := schema.GroupKind{Group: row[0], Kind: row[1]}
		k, _ := Lookup(gk)
		name := k.NameArgument
		if k.SpecialName {
			name += "?"
		} else if name == "" {
			name = "-"
		}
		if got := []string{k.GroupKind().Group, k.Kind, strings.Join(k.Versions, " "), k.Type, name}; !slices.Equal(got, row) {
			t.Errorf("got %q, want %q", got, row)
		}
		twin, _ := Lookup(schema.GroupKind{Group: strings.Replace(gk.Group, domain, ".m"+domain, 1), Kind: gk.Kind})
		if byType, _ := OfType(row[3]); !reflect.DeepEqual(byType, k) || !reflect.DeepEqual(twin, k) {
			t.Errorf("%s is %v, but %v by type and %v in a namespace", gk, k, byType, twin)
		}
	}
	if n := len(Kinds("aws")) + len(Kinds("gcp")) + len(Kinds("azure")); n != len(rows) {
		t.Errorf("there are %d kinds, want %d", n, len(rows))
	}
}

// computed lists, by target, the references whose value Upbound works out in code. The empty ones
// are no single field of the target, so those fields take only a literal.
var computed = map[string]string{
	"Function": "atProvider.invokeArn", "Project": "forProvider.projectId", "Folder": "atProvider.folderId",
	"InstanceGroupManager": "atProvider.instanceGroup", "RegionInstanceGroupManager": "atProvider.instanceGroup",
	"MongoCluster": "forProvider.location", "Integration": "", "Container": "",
}

func TestEveryReferenceIsUpbounds(t *testing.T) {
	for _, row := range sharedRows(t, "references.tsv") {
		want := Reference{Target: schema.GroupKind{Group: row[5], Kind: row[6]}, Value: row[7], RefField: row[3], SelectorField: row[4]}
		switch want.Value {
		case "external-name":
			want.Value = ""
		case "other":
			value, listed := computed[want.Target.Kind]
			if want.Value = value; listed && value == "" {
				want = Reference{}
			}
		}
		k, _ := Lookup(schema.GroupKind{Group: row[0], Kind: row[1]})
		if got, found := k.Reference(row[2], strings.HasSuffix(row[3], "Refs")); got != want || found != (want != Reference{}) {
			t.Errorf("%s %s: got %+v, want %+v", k.GroupKind(), row[2], got, want)
		}
	}
}

func TestFieldNamesAreUpbounds(t *testing.T) {
	for file, arguments := range map[string][]string{
		"aws/ec2-Subnet.tsv":        {"enable_dns64", "ipv6_native", "customer_owned_ipv4_pool", "enable_resource_name_dns_a_record_on_launch"},
		"aws/rds-Cluster.tsv":       {"kms_key_id", "s3_import.bucket_name", "serverlessv2_scaling_configuration.max_capacity"},
		"azure/storage-Account.tsv": {"nfsv3_enabled", "static_website.error_404_document"},
		"gcp/container-Cluster.tsv": {"enable_l4_ilb_subsetting", "enable_k8s_beta_apis.enabled_apis[]", "node_config.linux_node_config.hugepages_config.hugepage_size_1g"},
	} {
		rows := sharedRows(t, file)
		for _, argument := range arguments {
			path := "forProvider"
			for word := range strings.SplitSeq(argument, ".") {
				path += "." + FieldName(word)
			}
			if !slices.ContainsFunc(rows, func(row []string) bool { return row[0] == path }) {
				t.Errorf("%s has no %s", file, path)
			}
		}
	}
}
