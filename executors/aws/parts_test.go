package aws

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/drift"
)

// A round every 10 seconds may cost 7 calls, to stay within 45 a minute.
func TestARoundOfGroupsAndRuleObjectsCostsSixCalls(t *testing.T) {
	a := newAccount(t)
	var scopes []scope
	for _, region := range []string{east, west} {
		groups := a.seed("SecurityGroup", region, 300, 300)
		scopes = append(scopes, groups)
		for _, name := range []string{"SecurityGroupRule", "SecurityGroupIngressRule", "SecurityGroupEgressRule"} {
			rules := scope{kind: kindNamed(name), client: groups.client}
			for _, group := range groups.resources {
				r := erasedResource{ID: group.ID + "_ingress_tcp_22_22_10.0.0.0/8"}
				query := "GroupId=%s&IpProtocol=tcp&FromPort=22&ToPort=22&CidrIp=10.0.0.0/8"
				if name == "SecurityGroupRule" {
					a.do(region, "ec2:AuthorizeSecurityGroupIngress", query, group.ID)
				} else {
					r.Want = executors.Fields{"tags": map[string]any{executors.OwnerTag: "o"}}
					r.ID = a.do(region, "ec2:Authorize"+strings.TrimSuffix(name, "Rule"), strings.ReplaceAll(query, "22", "443")+
						"&%[2]s.ResourceType=security-group-rule&%[2]s.Tag.1.Key=%[3]s&%[2]s.Tag.1.Value=o", group.ID, "TagSpecification.1", executors.OwnerTag)
				}
				rules.resources = append(rules.resources, r)
			}
			scopes = append(scopes, rules)
		}
	}
	for range 2 {
		same(t, "calls", total(a.sweep(scopes...)), 6)
	}
}

func TestUpboundsOpaqueNamesAreReadByTheSpec(t *testing.T) {
	rule, err := namedGroupRule(executors.Resource[groupRule]{ID: "sgrule-123", Want: groupRule{
		GroupID: new("sg-1"), Type: new("egress"), Protocol: new("all"), Self: new(true), CIDRBlocks: []string{"10.1.2.3/8"},
	}})
	same(t, fmt.Sprint("a rule, ", err), rule.key(), "sg-1_egress_-1_0_0_10.0.0.0/8_self")
	table, destination := namedRoute(executors.Resource[tableRoute]{ID: "r-rtb-11080289494", Want: tableRoute{TableID: new("rtb-1"), CIDR: new("0.0.0.0/0")}})
	same(t, "a route", table+" "+destination, "rtb-1 0.0.0.0/0")
	attachment := policyAttachment{Role: new("r"), PolicyARN: new("arn:aws:iam::aws:policy/P")}
	same(t, "an attachment", namedAttachment(executors.Resource[policyAttachment]{ID: "r-2024010100000001", Want: attachment}), attachment)
}

func TestOnlyRealDifferencesOfPartsSurviveNormalizing(t *testing.T) {
	const lifecycle, encryption = "BucketLifecycleConfiguration", "BucketServerSideEncryptionConfiguration"
	const aes = "applyServerSideEncryptionByDefault: {sseAlgorithm: AES256}"
	for name, c := range map[string]struct{ kind, want, have, differs string }{
		"a protocol's number":  {"SecurityGroupIngressRule", `ipProtocol: "6", cidrIpv4: 10.1.2.3/8`, "ipProtocol: tcp, cidrIpv4: 10.0.0.0/8", ""},
		"ports of all traffic": {"SecurityGroupEgressRule", `ipProtocol: "-1", fromPort: -1, toPort: -1`, `ipProtocol: "-1"`, ""},
		"another port":         {"SecurityGroupEgressRule", "fromPort: 1", "ipProtocol: tcp, fromPort: 2", "fromPort"},
		"its own group":        {"SecurityGroupRule", "protocol: all, toPort: 65535, sourceSecurityGroupId: sg-1", `protocol: "-1", securityGroupId: sg-1, self: true`, ""},
		"a bare prefix":        {lifecycle, "rule: [{id: a, prefix: x/}]", "rule: [{id: a, filter: [{prefix: x/}]}]", ""},
		"no filter":            {lifecycle, "rule: [{id: a}]", `rule: [{id: a, filter: [{prefix: ""}]}]`, ""},
		"two conditions":       {lifecycle, "rule: [{filter: [{prefix: x, tag: [{key: k, value: v}]}]}]", "rule: [{filter: [{and: [{prefix: x, tags: {k: v}}]}]}]", ""},
		"a filter taken off":   {lifecycle, "rule: [{id: a, prefix: x/}]", "rule: [{id: a}]", "rule"},
		"S3's own additions":   {encryption, "rule: [{" + aes + "}]", "rule: [{" + aes + ", bucketKeyEnabled: true, blockedEncryptionTypes: [SSE-C]}]", ""},
		"an issuer's scheme":   {"OpenIDConnectProvider", `url: "https://a.test/x", thumbprintList: [AB]`, "url: a.test/x, thumbprintList: [ab]", ""},
	} {
		kind, want, have := kindNamed(c.kind), fieldsFrom(t, c.want), fieldsFrom(t, c.have)
		kind.Normalize(&want, &have)
		same(t, name, strings.Join(each(drift.Diff(kind.Schema.Fields, want, have), drift.Change.TopField), " "), c.differs)
	}
}

func TestEveryRenamedPermissionIsForACallThatIsMade(t *testing.T) {
	made := map[string]bool{"sts:GetCallerIdentity": true, "sqs:" + acknowledgeOperation: true}
	for _, kind := range Provider().Kinds {
		for _, call := range kind.Calls {
			made[call] = true
		}
	}
	for _, table := range []map[string][]string{networkPermissions, dataPermissions} {
		for call := range table {
			same(t, call, made[call], true)
		}
	}
}
