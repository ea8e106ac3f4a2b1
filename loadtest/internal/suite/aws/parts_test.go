package aws

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/loadtest/internal/suite"
	"github.com/kedge/kedge/services"
)

func declare(k *suite.Kedge, service, kind, name, fields string) *object.Object {
	return k.ApplyText(fmt.Sprintf("{apiVersion: %s.aws.upbound.io/v1beta1, kind: %s, metadata: {name: %s}, spec: {forProvider: {%s}}}", service, kind, name, fields))[0]
}

// partCase is a list that can be declared inline or by an object for each item.
type partCase struct {
	service, whole, part string
	// bare and inline are the whole's fields without the list and with it.
	bare, inline, item string
}

var httpsRule = partCase{
	"ec2", "SecurityGroup", "SecurityGroupIngressRule", "description: d",
	"ingress: [{protocol: tcp, fromPort: 22, toPort: 22, cidrBlocks: [10.0.0.0/8]}]",
	"securityGroupIdRef: {name: whole}, ipProtocol: tcp, fromPort: 443, toPort: 443, cidrIpv4: 10.0.0.0/8",
}

func (c partCase) expectStatedConflicts(t *testing.T, k *suite.Kedge) {
	t.Helper()
	atRest := func(whole *object.Object, since []string) {
		t.Helper()
		k.AfterSweeps(whole)
		if sent := k.Mutations()[len(since):]; len(sent) > 0 || len(k.Drifts(whole)) > 0 {
			t.Fatalf("%s: kedge sent %v, and recorded %+v", c.part, sent, k.Drifts(whole))
		}
	}
	whole := declare(k, c.service, c.whole, "whole", c.bare+", "+c.inline)
	k.Settled(whole)
	before := k.Mutations()
	part := declare(k, c.service, c.part, "part", c.item)
	k.Shows(part, "declares all of")
	atRest(whole, before)

	// Once the list has left the spec, the part goes in.
	k.Settled(declare(k, c.service, c.whole, "whole", c.bare))
	k.Settled(part)
	before = k.Mutations()
	atRest(whole, before)

	k.Shows(declare(k, c.service, c.whole, "whole", c.bare+", "+c.inline), "is not enforced")
	atRest(whole, before)

	k.Delete(part)
	if differences := k.Direct(declare(k, c.service, c.whole, "whole", c.bare+", "+c.inline)).Differences(); len(differences) > 0 {
		t.Errorf("%s differs in %+v once its part has gone", c.whole, differences)
	}
	k.Delete(whole)
}

func TestInlineRulesAndRuleObjectsAreAStatedConflict(t *testing.T) {
	t.Parallel()
	_, account, _ := openSandbox(t, sandbox.Options{})
	k, older := suite.Start(t, cloud, account), httpsRule
	httpsRule.expectStatedConflicts(t, k)
	older.part, older.item = "SecurityGroupRule", "securityGroupIdRef: {name: whole}, type: ingress, protocol: tcp, fromPort: 80, toPort: 80, self: true"
	older.expectStatedConflicts(t, suite.Start(t, cloud, account))
}

func TestInlinePoliciesAndPolicyObjectsAreAStatedConflict(t *testing.T) {
	t.Parallel()
	const managed = `"arn:aws:iam::aws:policy/`
	sends := func(account string) string {
		return editedPolicy(`"Principal": {"AWS": "` + account + `"}, "Action": "sqs:SendMessage", "Resource": "*"`)
	}
	_, account, _ := openSandbox(t, sandbox.Options{})
	k := suite.Start(t, cloud, account)
	partCase{"sqs", "Queue", "QueuePolicy", "delaySeconds: 1", sends("111122223333"), "queueUrlRef: {name: whole}, " + sends("444455556666")}.expectStatedConflicts(t, k)
	partCase{
		"iam", "Role", "RolePolicyAttachment",
		`assumeRolePolicy: '{"Statement": [{"Effect": "Allow", "Principal": {"Service": "ec2.amazonaws.com"}, "Action": "sts:AssumeRole"}]}'`,
		"managedPolicyArns: [" + managed + `ReadOnlyAccess"]`, "roleRef: {name: whole}, policyArn: " + managed + `SecurityAudit"`,
	}.expectStatedConflicts(t, k)
}

func TestAGroupRecordsOnlyAStrangersRule(t *testing.T) {
	t.Parallel()
	c, account, _ := openSandbox(t, sandbox.Options{})
	k := suite.Start(t, cloud, account)
	group := declare(k, "ec2", "SecurityGroup", "whole", "description: d")
	rules := []*object.Object{
		declare(k, "ec2", "SecurityGroupIngressRule", "in", httpsRule.item),
		declare(k, "ec2", "SecurityGroupEgressRule", "out", `securityGroupIdRef: {name: whole}, ipProtocol: "-1", cidrIpv4: 0.0.0.0/0`),
		declare(k, "ec2", "SecurityGroupRule", "two", `securityGroupIdRef: {name: whole}, type: ingress, protocol: "6", fromPort: 80, toPort: 80, cidrBlocks: [10.1.0.0/16, 10.2.0.0/16]`),
	}
	for _, rule := range rules {
		k.Settled(rule)
	}
	k.AfterSweeps(group)
	k.Delete(rules[1])
	k.Settled(declare(k, "ec2", "SecurityGroupIngressRule", "in", httpsRule.item+", tags: {unseen: by the group}"))
	if k.AfterSweeps(group); len(k.Drifts(group)) > 0 {
		t.Fatalf("kedge's own changes were recorded: %+v", k.Drifts(group))
	}

	meddle := func(action, port, cidr string) {
		id := object.Annotation(k.Get(group), object.ExternalNameAnnotation)
		suite.Must(c.Do("mallory", region, "ec2", action, url.Values{"GroupId": {id}, "IpProtocol": {"tcp"}, "FromPort": {port}, "ToPort": {port}, "CidrIp": {cidr}}))
	}
	meddle("AuthorizeSecurityGroupIngress", "22", "0.0.0.0/0")
	k.Eventually("a record of the stranger's rule", func() error {
		if records := k.Drifts(group); len(records) != 1 || records[0].Fields[0].Field != "ingress" {
			return fmt.Errorf("there are %+v", records)
		}
		return nil
	})

	meddle("RevokeSecurityGroupIngress", "80", "10.2.0.0/16")
	k.Repaired(rules[2], 0)

	before := k.Mutations()
	k.Shows(declare(k, "ec2", "SecurityGroupRule", "two", `securityGroupIdRef: {name: whole}, type: ingress, protocol: tcp, fromPort: 80, toPort: 80, cidrBlocks: [10.1.0.0/16]`), "cannot change")
	k.Shows(declare(k, "ec2", "SecurityGroupRule", "strangers", `securityGroupIdRef: {name: whole}, type: ingress, protocol: tcp, fromPort: 22, toPort: 22, cidrBlocks: [0.0.0.0/0]`), "left alone")
	if !slices.Equal(before, k.Mutations()) {
		t.Errorf("kedge sent %v", k.Mutations()[len(before):])
	}
}

func TestAnObservedPartLeavesItsWholeEnforced(t *testing.T) {
	t.Parallel()
	c, account, _ := openSandbox(t, sandbox.Options{})
	k := suite.Start(t, cloud, account)
	group := declare(k, "ec2", "SecurityGroup", "whole", httpsRule.inline)
	id := object.Annotation(k.Settled(group), object.ExternalNameAnnotation)
	k.Settled(k.ApplyText(`{apiVersion: ec2.aws.upbound.io/v1beta1, kind: SecurityGroupRule, spec: {managementPolicies: [Observe], forProvider: {}},
		metadata: {name: seen, annotations: {crossplane.io/external-name: ` + id + `_ingress_tcp_22_22_10.0.0.0/8}}}`)[0])
	suite.Must(c.Do("mallory", region, "ec2", "AuthorizeSecurityGroupIngress", url.Values{"GroupId": {id}, "IpProtocol": {"-1"}, "CidrIp": {"0.0.0.0/0"}}))
	k.Repaired(group, 0)
}

func TestEventsAboutPartsFindTheirObjects(t *testing.T) {
	t.Parallel()
	c, account, endpoint := openSandbox(t, sandbox.Options{})
	k := suite.Start(t, cloud, account, func(config *services.Config) { config.SweepInterval = time.Hour })
	k.ApplyText(`{apiVersion: kedge.io/v1alpha1, kind: AuditFeed, metadata: {name: feed}, spec: {providerConfigRef: {name: default},
		sqs: {region: ` + region + `, queueUrl: "` + endpoint + `/123456789012/kedge-audit"}}}`)
	group, rule := declare(k, "ec2", "SecurityGroup", "whole", "description: d"), declare(k, "ec2", "SecurityGroupIngressRule", "in", httpsRule.item)
	declare(k, "s3", "Bucket", "blocked", "")
	block := declare(k, "s3", "BucketPublicAccessBlock", "blocked", "bucketRef: {name: blocked}, blockPublicPolicy: true")
	k.Settled(rule)
	k.Settled(block)

	id := object.Annotation(k.Get(group), object.ExternalNameAnnotation)
	suite.Must(c.Do("mallory", region, "ec2", "RevokeSecurityGroupIngress",
		url.Values{"GroupId": {id}, "IpProtocol": {"tcp"}, "FromPort": {"443"}, "ToPort": {"443"}, "CidrIp": {"10.0.0.0/8"}}))
	suite.Must(c.Do("mallory", region, "s3", "DeletePublicAccessBlock", url.Values{"BucketName": {"blocked"}}))
	for _, part := range []*object.Object{rule, block} {
		if record := k.Repaired(part, 0); !strings.HasSuffix(record.Actor, "mallory") {
			t.Errorf("the drift of %s is %+v", part.GetKind(), record)
		}
	}
}
