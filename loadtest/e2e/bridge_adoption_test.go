//go:build conformance

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/executors/terraform"
	"github.com/kedge/kedge/internal/mirror"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/services"
)

func TestTheWaysIntoTheBridgeOnMoto(t *testing.T) {
	t.Parallel()
	const (
		key    = `{apiVersion: kms.aws.m.upbound.io/v1beta1, kind: Key, metadata: {namespace: shop, name: data}, spec: {forProvider: {region: us-east-1, description: Data}}}`
		subnet = `{apiVersion: ec2.aws.upbound.io/v1beta1, kind: Subnet, metadata: {name: a, annotations: {NOTE}}, spec: {forProvider: {region: us-east-1, vpcIdRef: {name: main}, cidrBlock: 10.0.1.0/24, MORE}}}`
	)
	moto, providers := startCountedMoto(t), t.TempDir()
	configure := func(config *services.Config) {
		withBridge(t)(config)
		host := terraform.NewHost(terraform.Options{Dir: providers, CacheDir: schemaCache()})
		config.Providers, config.InstallationID = []executors.Provider{host.Extend(impatientAWS(0)[0])}, "one"
	}
	configs := []string{account(moto.url), strings.NewReplacer("aws.upbound.io", "aws.m.upbound.io", "kind: ProviderConfig", "kind: ClusterProviderConfig").Replace(account(moto.url))}
	s := startServer(t, configure)
	s.apply(configs[0])
	s.apply(configs[1])
	var keyID string

	runStages(t, &s.user, []stage{{"a missing provider says how to install it", func() {
		s.apply(key, `{apiVersion: sns.aws.upbound.io/v1beta1, kind: Topic, metadata: {name: early}, spec: {forProvider: {region: us-east-1, displayNam: x}}}`)
		s.shows("key.kms/shop/data", "kedge provider install")
		for _, binary := range must(mirror.Find(providerMirror)) {
			must(0, os.Symlink(binary.Path, filepath.Join(providers, filepath.Base(binary.Path))))
		}
		keyID = s.externalName("key.kms/shop/data")
		s.shows("topic.sns/early", "did you mean displayName")
	}}, {"a misspelt kind is named", func() {
		output, _ := s.try(`{apiVersion: dynamodb.aws.upbound.io/v1beta1, kind: Tabel, metadata: {name: x}}`, "apply", "-f", "-")
		expectText(s.t, output, "did you mean Table?")
	}}, {"a policy activates kinds for kubectl", func() {
		s.apply(`{apiVersion: apiextensions.crossplane.io/v1alpha1, kind: ManagedResourceActivationPolicy, metadata: {name: p}, spec: {activate: ["*", "activities.sfn.aws.upbound.io"]}}`)
		s.await("mrap/p", "to be effective", func(o *object.Object) bool { return object.Holds(o, "Effective") })
		s.connect()
		_, activated := s.resources.Match("activity.sfn")
		_, other := s.resources.Match("statemachine.sfn")
		expect(s.t, "served", []bool{activated == nil, other == nil}, []bool{true, false})
	}}, {"a native resource opts in, and stays the same one", func() {
		s.apply(`{apiVersion: ec2.aws.upbound.io/v1beta1, kind: VPC, metadata: {name: main}, spec: {forProvider: {region: us-east-1, cidrBlock: 10.0.0.0/16}}}`,
			strings.NewReplacer("NOTE", "", "MORE", "").Replace(subnet))
		id := s.externalName("subnet.ec2/a")
		s.apply(strings.NewReplacer("NOTE", `kedge.io/bridge: "true"`, "MORE", "mapPublicIpOnLaunch: true").Replace(subnet))
		expect(s.t, "the subnet", s.externalName("subnet.ec2/a"), id)
		expect(s.t, "its drifts", len(s.drifts("subnet.ec2/a")), 0)
		expectText(s.t, moto.ask("ec2", "", "Action=DescribeSubnets&SubnetId.1="+id), "<mapPublicIpOnLaunch>true")
		s.delete("subnet.ec2/a")
		if strings.Contains(moto.ask("ec2", "", "Action=DescribeSubnets"), id) {
			s.t.Error("the subnet is still there")
		}
	}}, {"a field that the native kind lacks is honoured", func() {
		const group = `{apiVersion: rds.aws.upbound.io/v1beta1, kind: ParameterGroup, metadata: {name: kept, annotations: {NOTE}}, spec: {forProvider: {region: us-east-1, family: postgres16, skipDestroy: true}}}`
		output, _ := s.try(strings.Replace(group, "NOTE", "", 1), "apply", "-f", "-")
		expectText(s.t, output, "spec.forProvider.skipDestroy", `kedge.io/bridge: "true"`)
		s.apply(strings.Replace(group, "NOTE", `kedge.io/bridge: "true"`, 1))
		s.settled("parametergroup.rds/kept")
		s.delete("parametergroup.rds/kept")
		expectText(s.t, moto.ask("rds", "", "Action=DescribeDBParameterGroups"), "<DBParameterGroupName>kept")
	}}, {"a secret that has opted in can be recovered after its deletion", func() {
		const secret = `{apiVersion: secretsmanager.aws.upbound.io/v1beta1, kind: Secret, metadata: {name: token, annotations: {NOTE}}, spec: {forProvider: {region: us-east-1, name: token}}}`
		s.apply(strings.Replace(secret, "NOTE", "", 1))
		s.settled("secret.secretsmanager/token")
		s.apply(strings.Replace(secret, "NOTE", `kedge.io/bridge: "true"`, 1))
		s.await("secret.secretsmanager/token", "to be bridged", func(o *object.Object) bool { return object.Map(o, "status", "atProvider", "tagsAll") != nil })
		s.delete("secret.secretsmanager/token")
		expectText(s.t, moto.ask("secretsmanager", "secretsmanager.DescribeSecret", `{"SecretId": "token"}`), "DeletedDate")
	}}, {"namesakes under two parents are two resources", func() {
		const (
			group  = `{apiVersion: cloudwatchlogs.aws.upbound.io/v1beta1, kind: Group, metadata: {name: NAME}, spec: {forProvider: {region: us-east-1}}}`
			stream = `{apiVersion: cloudwatchlogs.aws.upbound.io/v1beta1, kind: Stream, metadata: {name: NAME}, spec: {forProvider: {region: us-east-1, name: main, logGroupNameRef: {name: NAME}}}}`
		)
		for _, name := range []string{"one", "two"} {
			s.apply(strings.ReplaceAll(group, "NAME", name), strings.ReplaceAll(stream, "NAME", name))
			expect(s.t, "the stream", s.externalName("stream.cloudwatchlogs/"+name), "main")
		}
		s.delete("stream.cloudwatchlogs/two")
		expectText(s.t, moto.ask("logs", "Logs_20140328.DescribeLogStreams", `{"logGroupName": "one"}`), `"main"`)
	}}, {"the server's files stay on it", func() {
		output, _ := s.try(`{apiVersion: s3.aws.upbound.io/v1beta1, kind: Object, metadata: {name: o}, spec: {forProvider: {region: us-east-1, bucket: b, key: k, source: /dev/null}}}`, "apply", "-f", "-")
		expectText(s.t, output, "spec.forProvider.source: names a file on kedge's own server")
	}}, {"a lost store finds the resource by its tag", func() {
		s.stop()
		_, writes := moto.counts()
		again := startServer(s.t, configure)
		again.apply(configs[1], key)
		expect(s.t, "the key", again.externalName("key.kms/shop/data"), keyID)
		_, after := moto.counts()
		expect(s.t, "writes", after, writes)
	}}})
}
