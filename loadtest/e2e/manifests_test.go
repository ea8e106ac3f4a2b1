package e2e

import (
	"fmt"

	"github.com/kedge/kedge/examples"
)

func example(name string) string {
	return string(must(examples.Database.ReadFile("database/" + name + ".yaml")))
}

// managed spells a cluster-scoped resource. Its metadata and spec are the insides of flow mappings.
func managed(service, kind, metadata, spec string) string {
	return fmt.Sprintf("apiVersion: %s.aws.upbound.io/v1beta1\nkind: %s\nmetadata: {%s}\nspec: {%s}\n", service, kind, metadata, spec)
}

func vpc(name, fields string) string {
	return managed("ec2", "VPC", "name: "+name, "forProvider: {"+fields+"}")
}

const (
	network  = "cidrBlock: 10.1.0.0/16"
	postgres = `engine: postgres, engineVersion: "17", instanceClass: db.t4g.micro, allocatedStorage: 20, skipFinalSnapshot: true`
	https    = "forProvider: {ingress: [{protocol: tcp, fromPort: 443, toPort: 443, cidrBlocks: [10.0.0.0/8]}]}"
)

func group(name string) string { return managed("ec2", "SecurityGroup", "name: "+name, https) }

func secret(name, password string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: %s, namespace: default}\nstringData: {password: %q}\n", name, password)
}
