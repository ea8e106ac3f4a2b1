package aws

import (
	"context"
	"fmt"
	"maps"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/sandbox"
)

const east, west = "us-east-1", "eu-west-1"

// account is a session with a sandbox, which seeds resources behind its back and counts its calls.
type account struct {
	*sandbox.Cloud
	t               *testing.T
	url             string
	session         *executors.Session
	seeded, subnets int
	// parents holds the VPC for new subnets, by region, and the zone for new records, under "".
	parents map[string]string
	// hold, if set, stands for the transport: it runs before each request, and may stop it.
	hold func(context.Context, executors.Request) error
}

type leaseKey struct{}

func newAccount(t *testing.T) *account {
	a := &account{Cloud: sandbox.New(sandbox.Options{EventLoss: 1}), t: t, parents: map[string]string{}}
	server := httptest.NewServer(a.Cloud)
	t.Cleanup(server.Close)
	t.Cleanup(a.Close)
	a.url = server.URL
	config := newStub(t, secretSpec).config
	t.Setenv("AWS_ENDPOINT_URL", server.URL)
	config.MayAct = func(ctx context.Context) error {
		if lease, ok := ctx.Value(leaseKey{}).(context.Context); ok {
			return lease.Err()
		}
		return nil
	}
	config.Transport = func(ctx context.Context, request executors.Request, send func(context.Context) (string, error)) error {
		if a.hold != nil {
			if err := a.hold(ctx, request); err != nil {
				return err
			}
		}
		if err := config.MayAct(ctx); err != nil {
			return busyf("the lease is lost")
		}
		return errorOf(send(ctx))
	}
	var err error
	if a.session, err = connect(t.Context(), config); err != nil {
		t.Fatal(err)
	}
	return a
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

var replyID = regexp.MustCompile(`\b(vpc-|sgr?-|subnet-|Z0)\w{16,}`)

// do makes an uncounted call such as "ec2:CreateVpc", and returns the first id in its reply.
func (a *account) do(region, call, query string, args ...any) string {
	a.t.Helper()
	service, action, _ := strings.Cut(call, ":")
	params, err := url.ParseQuery(fmt.Sprintf(query, args...))
	if err != nil {
		a.t.Fatal(err)
	}
	reply, err := a.Do("seeder", region, service, action, params)
	if err != nil {
		a.t.Fatal(err)
	}
	return string(replyID.Find(reply))
}

// seedOne makes a resource, tagged where that takes a call of its own to see, and returns its id.
func (a *account) seedOne(kind, region string) string {
	a.seeded++
	n := a.seeded
	// Names are scattered, so that those seeded first do not also come first in a list.
	name := fmt.Sprintf("r%05d-%d", n*7919%100000, n)
	const rdsTag = "&Tags.Tag.1.Key=team&Tags.Tag.1.Value=a"
	switch kind {
	case "VPC":
		return a.do(region, "ec2:CreateVpc", "CidrBlock=10.0.0.0/16")
	case "Subnet":
		if a.parents[region] == "" {
			a.parents[region] = a.seedOne("VPC", region)
		}
		a.subnets++
		n = a.subnets
		return a.do(region, "ec2:CreateSubnet", "VpcId=%s&CidrBlock=10.0.%d.%d/28&AvailabilityZone=%s%c", a.parents[region], n/16%256, n%16*16, region, 'a'+n%2)
	case "SecurityGroup":
		return a.do(region, "ec2:CreateSecurityGroup", "GroupName=%s&GroupDescription=d", name)
	case "Zone":
		return a.do(region, "route53:CreateHostedZone", "Name=a.test&CallerReference=%s", name)
	case "Record":
		if a.parents[""] == "" {
			a.parents[""] = a.seedOne("Zone", "")
		}
		a.do(region, "route53:ChangeResourceRecordSets",
			"Id=%s&%[2]s.Action=CREATE&%[3]s.Name=%[4]s.a.test&%[3]s.Type=A&%[3]s.TTL=60&%[3]s.ResourceRecords.1.Value=192.0.2.1",
			a.parents[""], "ChangeBatch.Changes.1", "ChangeBatch.Changes.1.ResourceRecordSet", name)
		return a.parents[""] + "_" + name + ".a.test_A"
	case "Instance":
		a.do(region, "rds:CreateDBInstance",
			"DBInstanceIdentifier=%s&Engine=postgres&DBInstanceClass=db.t3.micro&AllocatedStorage=20&MasterUsername=a&MasterUserPassword=password", name)
	case "SubnetGroup":
		a.do(region, "rds:CreateDBSubnetGroup", "DBSubnetGroupName=%s&DBSubnetGroupDescription=d&%[2]s.1=%[3]s&%[2]s.2=%[4]s"+rdsTag,
			name, "SubnetIds.SubnetIdentifier", a.seedOne("Subnet", region), a.seedOne("Subnet", region))
	case "ParameterGroup":
		a.do(region, "rds:CreateDBParameterGroup", "DBParameterGroupName=%s&DBParameterGroupFamily=postgres16&Description=d"+rdsTag, name)
	case "Bucket":
		a.do(region, "s3:CreateBucket", "BucketName=%s&LocationConstraint=%s&Tags.1.Key=team&Tags.1.Value=a", name, strings.TrimPrefix(region, east))
	case "Queue":
		a.do(region, "sqs:CreateQueue", "QueueName=%s&Tags.team=a", name)
	case "Role":
		a.do(region, "iam:CreateRole", "RoleName=%s&Tags.member.1.Key=team&Tags.member.1.Value=a&AssumeRolePolicyDocument=%s", name,
			`{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"Service":"ec2.amazonaws.com"},"Action":"sts:AssumeRole"}]}`)
	default:
		a.t.Fatalf("no way to seed a %s", kind)
	}
	return name
}

// scope is the managed resources of one kind and region.
type scope struct {
	kind      executors.Kind
	client    any
	resources []erasedResource
}

func (a *account) seed(kind, region string, managed, others int) scope {
	s := scope{kind: kindNamed(kind)}
	if s.kind.Global {
		region = ""
	}
	s.client = a.session.Client(region)
	for i := range managed + others {
		if id := a.seedOne(kind, region); i >= others {
			s.resources = append(s.resources, erasedResource{ID: id})
		}
	}
	return s
}

// calls counts what the sandbox receives while work runs.
func (a *account) calls(work func()) map[string]int {
	before := a.Counts().Calls
	work()
	made := a.Counts().Calls
	for call := range made {
		made[call] -= before[call]
	}
	maps.DeleteFunc(made, func(_ string, n int) bool { return n == 0 })
	return made
}

func total(calls map[string]int) (sum int) {
	for _, n := range calls {
		sum += n
	}
	return sum
}

// list sweeps a scope as the watcher does.
func (a *account) list(s scope) map[string]executors.Observation[executors.Fields] {
	a.t.Helper()
	size := s.kind.ListBatch
	if size == 0 {
		size = len(s.resources)
	}
	var all []executors.Observation[executors.Fields]
	for batch := range slices.Chunk(s.resources, size) {
		found, err := s.kind.List(a.t.Context(), s.client, batch)
		if err != nil {
			a.t.Fatal(err)
		}
		all = append(all, found...)
	}
	return indexBy(all, func(o executors.Observation[executors.Fields]) *string { return &o.ID })
}

// sweep returns what it costs to list the scopes, and holds a sample of each list to Read.
func (a *account) sweep(scopes ...scope) map[string]int {
	a.t.Helper()
	var lists []map[string]executors.Observation[executors.Fields]
	calls := a.calls(func() { lists = each(scopes, a.list) })
	for i, s := range scopes {
		same(a.t, s.kind.Schema.Kind+" observations", len(lists[i]), len(s.resources))
		for _, r := range s.resources[:min(3, len(s.resources))] {
			same(a.t, "the list's "+r.ID, lists[i][r.ID], a.read(s, r))
		}
	}
	return calls
}

func (a *account) read(s scope, r erasedResource) executors.Observation[executors.Fields] {
	a.t.Helper()
	found, err := s.kind.Read(a.t.Context(), s.client, r)
	if found == nil {
		a.t.Fatalf("reading %s: %v", r.ID, err)
	}
	return *found
}

// deny refuses the operations, as a policy would.
func (a *account) deny(operations ...string) {
	a.hold = func(_ context.Context, request executors.Request) error {
		if slices.Contains(operations, request.Operation) {
			return &executors.Error{Class: executors.Refused, Code: "AccessDenied"}
		}
		return nil
	}
}
