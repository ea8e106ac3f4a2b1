package faults

import (
	"net/url"
	"slices"
	"testing"

	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/loadtest/internal/estate"
)

// scene is a sandbox with one unmanaged queue, and one claim that wants a queue and a VPC. The test plays kedge.
type scene struct {
	*testing.T
	*witness
	cloud *sandbox.Cloud
	claim estate.Claim
	vpc   string
}

const (
	createQueue = "QueueName=stack-00000&Tags.revision=revision-1&Attributes.VisibilityTimeout=3601"
	createVPC   = "CidrBlock=10.1.0.0/16&TagSpecification.1.ResourceType=vpc&TagSpecification.1.Tag.1.Key=stack&TagSpecification.1.Tag.1.Value=stack-00000" +
		"&TagSpecification.1.Tag.2.Key=revision&TagSpecification.1.Tag.2.Value=revision-1"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newScene(t *testing.T) *scene {
	s := &scene{T: t, cloud: sandbox.New(sandbox.Options{}), claim: estate.Estate(1).Claims()[0]}
	s.unwatched("sqs", "CreateQueue", "QueueName=stack-00000-unmanaged")
	s.witness = must(newWitness(must(estate.OpenAccount(s.cloud))))
	s.wish(Step{Revision: 1})
	s.call("sqs", "CreateQueue", createQueue)
	s.call("ec2", "CreateVpc", createVPC)
	found := s.standing("ec2")
	s.vpc = found[slices.IndexFunc(found, func(f estate.Found) bool { return f.Claim != "" })].ID
	return s
}

func (s *scene) wish(step Step) {
	s.sending(s.claim, step)
	s.Wishes[s.claim.Name] = wish{Kinds: []estate.Kind{estate.Queue, estate.VPC}, Revision: step.Revision, Deleted: step.Delete}
}

func (s *scene) unwatched(service, operation, query string) {
	must(s.cloud.Do("kedge", "us-east-1", service, operation, must(url.ParseQuery(query))))
}

func (s *scene) call(service, operation, query string, names ...string) {
	s.watch(sandbox.Call{Service: service, Operation: operation, Mutates: true, Resources: names}, func() { s.unwatched(service, operation, query) })
}

func (s *scene) deleteQueue() { s.call("sqs", "DeleteQueue", "QueueUrl=stack-00000") }
func (s *scene) deleteVPC()   { s.call("ec2", "DeleteVpc", "VpcId="+s.vpc) }

func TestTheCheckerNamesWhatWentWrong(t *testing.T) {
	for name, c := range map[string]struct {
		play func(*scene)
		want []Verdict
	}{
		"all as declared":   {func(*scene) {}, nil},
		"deleted on demand": {func(s *scene) { s.wish(Step{Delete: true}); s.deleteQueue(); s.deleteVPC() }, nil},
		"a twin removed":    {func(s *scene) { s.call("ec2", "CreateVpc", createVPC); s.deleteVPC() }, nil},

		"a second VPC":             {func(s *scene) { s.call("ec2", "CreateVpc", createVPC) }, []Verdict{Duplicate}},
		"left after a delete":      {func(s *scene) { s.wish(Step{Delete: true}); s.deleteQueue() }, []Verdict{Leak}},
		"made with no tags":        {func(s *scene) { s.call("ec2", "CreateVpc", "CidrBlock=10.1.0.0/16") }, []Verdict{Leak}},
		"deleted and made again":   {func(s *scene) { s.deleteVPC(); s.call("ec2", "CreateVpc", createVPC) }, []Verdict{WrongDelete}},
		"deleted before its time":  {func(s *scene) { s.deleteVPC(); s.wish(Step{Delete: true}); s.deleteQueue() }, []Verdict{WrongDelete}},
		"an unmanaged one is gone": {func(s *scene) { s.unwatched("sqs", "DeleteQueue", "QueueUrl=stack-00000-unmanaged") }, []Verdict{WrongDelete}},
		"an unmanaged one changed": {func(s *scene) { s.unwatched("sqs", "TagQueue", "QueueUrl=stack-00000-unmanaged&Tags.a=b") }, []Verdict{WrongDelete}},
		"an unmanaged one touched": {func(s *scene) {
			s.call("sqs", "UntagQueue", "QueueUrl=stack-00000-unmanaged&TagKeys.1=absent", "stack-00000-unmanaged")
		}, []Verdict{WrongDelete}},
		"a claim never made":      {func(s *scene) { s.acknowledged(estate.Estate(2).Claims()[1], Step{Revision: 1}) }, []Verdict{LostClaim}},
		"an event never accepted": {func(s *scene) { s.Unanswered = []string{"stack-00000-revision-1"} }, []Verdict{LostClaim}},
		"a resource never made":   {func(s *scene) { s.unwatched("ec2", "DeleteVpc", "VpcId="+s.vpc) }, []Verdict{Unconverged}},
		"an update never made":    {func(s *scene) { s.wish(Step{Revision: 2}) }, []Verdict{Unconverged, Unconverged}},
		"one field behind": {func(s *scene) {
			s.call("sqs", "SetQueueAttributes", "QueueUrl=stack-00000&Attributes.VisibilityTimeout=3600")
		}, []Verdict{Unconverged}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			c.play(s)
			violations := check(must(s.testify()))
			if !slices.EqualFunc(violations, c.want, func(v Violation, want Verdict) bool { return v.Verdict == want }) {
				t.Errorf("got %v, want %v", violations, c.want)
			}
		})
	}
}
