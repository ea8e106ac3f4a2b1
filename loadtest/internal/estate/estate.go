// Package estate is the reference estate at any size: its manifests, the unmanaged resources
// beside it, and a way to change each of its resources behind kedge's back.
package estate

import "fmt"

const (
	// Reference is the estate that figures are quoted on.
	Reference Estate = 600
	// ResourcesPerClaim leaves out the VPCs and zones, which come on top.
	ResourcesPerClaim = 4
	// ClaimKind is the kind of every claim.
	ClaimKind = "Stack"

	namespaces    = 10
	zonesPerBlock = 3
)

// Estate is a number of claims. Each block of 600 has a VPC in each region and three zones.
type Estate int

// Kind is a kind of managed resource, as manifests name it.
type Kind string

// The kinds that claims are made of.
const (
	Instance      Kind = "Instance"
	SecurityGroup Kind = "SecurityGroup"
	Subnet        Kind = "Subnet"
	Record        Kind = "Record"
	Bucket        Kind = "Bucket"
	Queue         Kind = "Queue"
	Role          Kind = "Role"
)

var regions = []string{"us-east-1", "eu-west-1"}

// shape is one Composition.
type shape struct {
	name  string
	kinds [ResourcesPerClaim]Kind
}

var (
	database = shape{"database", [...]Kind{SecurityGroup, Record, Instance, Subnet}}
	pipeline = shape{"pipeline", [...]Kind{SecurityGroup, Record, Bucket, Queue}}
	site     = shape{"site", [...]Kind{SecurityGroup, Record, Bucket, Role}}
	worker   = shape{"worker", [...]Kind{SecurityGroup, Record, Queue, Role}}
	// rota gives the reference estate's mix of kinds.
	rota = []shape{database, pipeline, database, site, database, worker}
)

// Claim is one claim. Its resources all bear its name, which is unique in the estate.
type Claim struct {
	Name, Namespace, Region string

	shape           shape
	vpc, zone, cidr string
}

// Resource is one of a claim's resources.
type Resource struct {
	Kind  Kind
	Claim Claim
}

func (r Resource) String() string { return string(r.Kind) + "/" + r.Claim.Name }

// Claims returns the claims. A larger estate begins with those of a smaller one.
func (e Estate) Claims() []Claim {
	claims := make([]Claim, e)
	for i := range claims {
		block, place := i/int(Reference), i%int(Reference)
		region := regions[i/len(rota)%len(regions)]
		claims[i] = Claim{
			Name: fmt.Sprintf("stack-%05d", i), Namespace: fmt.Sprint("team-", i%namespaces), Region: region,
			shape: rota[i%len(rota)], vpc: vpcName(block, region), zone: zoneName(block, i%zonesPerBlock),
			cidr: fmt.Sprintf("10.0.%d.%d/26", place/4, place%4*64),
		}
	}
	return claims
}

// Resources returns the claims' resources.
func (e Estate) Resources() []Resource {
	var resources []Resource
	for _, claim := range e.Claims() {
		for _, kind := range claim.shape.kinds {
			resources = append(resources, Resource{kind, claim})
		}
	}
	return resources
}

// Size is the number of the claims' resources.
func (e Estate) Size() int { return int(e) * ResourcesPerClaim }

// Managed is Size with the VPCs and zones.
func (e Estate) Managed() int { return e.Size() + e.blocks()*(len(regions)+zonesPerBlock) }

func (e Estate) blocks() int { return int((e + Reference - 1) / Reference) }

func vpcName(block int, region string) string { return fmt.Sprintf("network-%d-%s", block, region) }

func zoneName(block, number int) string { return fmt.Sprintf("zone-%d-%d", block, number) }

func (c Claim) hostname() string { return c.Name + "." + c.zone + domain }
