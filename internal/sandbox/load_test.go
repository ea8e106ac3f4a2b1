package sandbox_test

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	r53types "github.com/aws/aws-sdk-go-v2/service/route53/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/kedge/kedge/internal/sandbox"
)

var replyID = regexp.MustCompile(`\b(vpc-|sg-|subnet-|Z0)\w{16,}`)

// do makes a call such as "ec2:CreateVpc" in us-east-1, and returns the first id in its reply.
func do(t testing.TB, cloud *sandbox.Cloud, call, query string, args ...any) string {
	t.Helper()
	service, action, _ := strings.Cut(call, ":")
	params, err := url.ParseQuery(fmt.Sprintf(query, args...))
	if err != nil {
		t.Fatal(err)
	}
	reply, err := cloud.Do("bob", "us-east-1", service, action, params)
	if err != nil {
		t.Fatal(err)
	}
	return string(replyID.Find(reply))
}

func upsert(t testing.TB, cloud *sandbox.Cloud, zone, name string) {
	do(t, cloud, "route53:ChangeResourceRecordSets",
		"Id=%s&%[2]s.Action=UPSERT&%[3]s.Name=%[4]s&%[3]s.Type=A&%[3]s.TTL=60&%[3]s.ResourceRecords.1.Value=192.0.2.1",
		zone, "ChangeBatch.Changes.1", "ChangeBatch.Changes.1.ResourceRecordSet", name)
}

func TestANeighbourTakesItsShareUncounted(t *testing.T) {
	h := start(t, sandbox.Options{RateLimits: true})
	client := sqs.NewFromConfig(h.config("us-east-1"))
	admitted := func() (n int) {
		for n < 100 && errorOf(client.ListQueues(t.Context(), nil)) == nil {
			n++
		}
		return n
	}
	equal(t, "the burst", admitted(), 20)
	h.advance(time.Second)
	equal(t, "a second's calls alone", admitted(), 10)
	h.Adjust(func(o *sandbox.Options) { o.Neighbour = 0.75 })
	h.advance(2 * time.Second)
	equal(t, "two seconds' calls beside the neighbour", admitted(), 5)
	equal(t, "throttled", h.Counts().Throttled, 3)
	h.Adjust(func(o *sandbox.Options) { o.RateLimits = false })
	equal(t, "calls with limits off", admitted(), 100)
}

func TestARangeOfDelaysShufflesEvents(t *testing.T) {
	h := start(t, sandbox.Options{EventDelay: 3 * time.Second, EventDelayMax: 8 * time.Second})
	for i := range 20 {
		do(t, h.Cloud, "sqs:CreateQueue", "QueueName=q%02d", i)
	}
	var names []string
	for second := 1; second <= 8; second++ {
		h.advance(time.Second)
		for _, event := range h.drain(t) {
			equal(t, "the least delay has passed", second >= 3, true)
			names = append(names, detail(t, event, "requestParameters.queueName"))
		}
	}
	equal(t, "events", len(names), 20)
	equal(t, "in order", slices.IsSorted(names), false)
}

func TestCallsNameTheirResources(t *testing.T) {
	named := make(chan []string, 1)
	h, ctx := start(t, sandbox.Options{Intercept: func(call sandbox.Call, serve func()) { named <- call.Resources; serve() }}), t.Context()
	config := h.config("us-east-1")
	try(ec2.NewFromConfig(config).DeleteTags(ctx, &ec2.DeleteTagsInput{Resources: []string{"sg-1", "sg-2"}, DryRun: new(true)})).fails(t, "DryRunOperation")
	equal(t, "ec2", <-named, []string{"sg-1", "sg-2"})
	equal(t, "a dry run's mutations", h.Counts().Mutations, 0)
	try(s3.NewFromConfig(config).CreateBucket(ctx, &s3.CreateBucketInput{Bucket: new("logs")})).ok(t)
	equal(t, "s3", <-named, []string{"logs"})
	try(sqs.NewFromConfig(config).ListQueueTags(ctx, &sqs.ListQueueTagsInput{QueueUrl: new(sandbox.AuditQueueURL(h.url))})).ok(t)
	equal(t, "sqs", <-named, []string{"kedge-audit"})
	change := r53types.Change{Action: "DELETE", ResourceRecordSet: &r53types.ResourceRecordSet{Name: new("WWW.a.test."), Type: "A"}}
	try(route53.NewFromConfig(config).ChangeResourceRecordSets(ctx, &route53.ChangeResourceRecordSetsInput{
		HostedZoneId: new("Z1"), ChangeBatch: &r53types.ChangeBatch{Changes: []r53types.Change{change}},
	})).fails(t, "NoSuchHostedZone")
	equal(t, "route53", <-named, []string{"www.a.test"})
}

func TestFiltersAreBoundedAndFollowRetagging(t *testing.T) {
	h := start(t, sandbox.Options{})
	client, id := ec2.NewFromConfig(h.config("us-east-1")), do(t, h.Cloud, "ec2:CreateVpc", "CidrBlock=10.0.0.0/16")
	filtered := func(name string, values ...string) outcome[*ec2.DescribeVpcsOutput] {
		return try(client.DescribeVpcs(t.Context(), &ec2.DescribeVpcsInput{Filters: []types.Filter{{Name: &name, Values: values}}}))
	}
	for _, team := range []string{"a", "b"} {
		do(t, h.Cloud, "ec2:CreateTags", "ResourceId.1=%s&Tag.1.Key=team&Tag.1.Value=%s", id, team)
	}
	equal(t, "by the old tag", len(filtered("tag:team", "a").ok(t).Vpcs), 0)
	equal(t, "by the new tag", len(filtered("tag:team", "b").ok(t).Vpcs), 1)
	equal(t, "by id", len(filtered("vpc-id", id, "vpc-0").ok(t).Vpcs), 1)
	filtered("vpc-id", slices.Repeat([]string{id}, 201)...).fails(t, "FilterLimitExceeded")
}

// BenchmarkAccount makes, finds and deletes resources in a small account and in a large one.
func BenchmarkAccount(b *testing.B) {
	for _, size := range []int{2000, 200000} {
		cloud := sandbox.New(sandbox.Options{EventLoss: 1})
		zone := do(b, cloud, "route53:CreateHostedZone", "Name=a.test&CallerReference=a")
		add := func(name string) (group string) {
			group = do(b, cloud, "ec2:CreateSecurityGroup", "GroupName=%s&GroupDescription=d&%[2]s.ResourceType=security-group&%[2]s.Tag.1.Key=owner&%[2]s.Tag.1.Value=%[1]s",
				name, "TagSpecification.1")
			do(b, cloud, "rds:CreateDBInstance",
				"DBInstanceIdentifier=%s&Engine=postgres&DBInstanceClass=db.t3.micro&AllocatedStorage=20&MasterUsername=a&MasterUserPassword=password", name)
			do(b, cloud, "sqs:CreateQueue", "QueueName=%s", name)
			upsert(b, cloud, zone, name+".a.test")
			return group
		}
		for i := range size / 4 {
			add(fmt.Sprint("seed-", i))
		}
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				name := fmt.Sprint("new-", i)
				group := add(name)
				do(b, cloud, "ec2:DescribeSecurityGroups", "Filter.1.Name=tag:owner&Filter.1.Value.1=%s", name)
				do(b, cloud, "rds:DescribeDBInstances", "Filters.Filter.1.Name=db-instance-id&Filters.Filter.1.Values.Value.1=%s", name)
				do(b, cloud, "rds:DeleteDBInstance", "DBInstanceIdentifier=%s&SkipFinalSnapshot=true", name)
				do(b, cloud, "ec2:DeleteSecurityGroup", "GroupId=%s", group)
			}
		})
	}
}
