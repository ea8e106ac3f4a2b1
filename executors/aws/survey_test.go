package aws

import (
	"context"
	"testing"
	"time"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/sandbox"
)

func TestPlanList(t *testing.T) {
	filtered, singles := prices{1000, 1, 200, 1}, prices{300, 1, 1, 1}
	for name, c := range map[string]struct {
		prices prices
		wanted int
		known  listHistory
		want   listPlan
	}{
		"nothing wanted":                       {singles, 0, listHistory{}, listPlan{}},
		"one filter holds them all":            {filtered, 200, listHistory{}, listPlan{}},
		"one page might beat two filters":      {filtered, 300, listHistory{}, listPlan{1, 1000}},
		"it did not last time":                 {filtered, 300, listHistory{2, 1}, listPlan{}},
		"but that was long ago":                {filtered, 300, listHistory{2, listRetrySweeps}, listPlan{1, 1000}},
		"more are wanted since":                {filtered, 900, listHistory{2, 1}, listPlan{4, 1000}},
		"a page is no larger than a filter":    {prices{100, 1, 100, 1}, 150, listHistory{}, listPlan{}},
		"a few resources get one small page":   {prices{10000, 1, 1, 1}, 3, listHistory{}, listPlan{1, 300}},
		"a page that costs two calls, for two": {prices{1000, 2, 1, 1}, 2, listHistory{}, listPlan{}},
	} {
		if got := planList(c.prices, c.wanted, c.known); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestASweepOfTheReferenceEstate(t *testing.T) {
	a := newAccount(t)
	var listed, others []scope
	zones := a.seed("Zone", "", 3, 3)
	records := scope{kind: kindNamed("Record"), client: zones.client}
	for _, z := range zones.resources {
		a.parents[""] = z.ID
		records.resources = append(records.resources, a.seed("Record", "", 200, 200).resources...)
	}
	listed = append(listed, zones, records, a.seed("Role", "", 200, 200))
	for _, region := range []string{east, west} {
		listed = append(listed, a.seed("VPC", region, 2, 2), a.seed("Instance", region, 150, 150),
			a.seed("SecurityGroup", region, 300, 300), a.seed("Subnet", region, 150, 150))
		others = append(others, a.seed("Bucket", region, 100, 100), a.seed("Queue", region, 100, 100))
	}
	// A session's first sweep also learns each zone's name servers and each region's queue URLs.
	same(t, "calls in the first sweep", total(a.sweep(append(listed, others...)...)), 230)
	same(t, "kinds with a full list", a.sweep(listed...), map[string]int{
		"ec2:DescribeVpcs": 2, "ec2:DescribeSubnets": 2, "ec2:DescribeSecurityGroups": 2, "rds:DescribeDBInstances": 4,
		"iam:GetAccountAuthorizationDetails": 1, "iam:ListRoles": 1,
		"route53:ListHostedZones": 1, "route53:ListTagsForResources": 1, "route53:ListResourceRecordSets": 6,
	})
	same(t, "buckets and queues", a.sweep(others...), map[string]int{"s3:ListBuckets": 2, "tagging:GetResources": 4, "sqs:GetQueueAttributes": 200})
}

func TestThreeInAHugeAccountNeverListIt(t *testing.T) {
	// Each kind's calls once its list is known to be long, and the most that learning it adds.
	costs := map[string]struct{ steady, learning int }{
		"VPC": {1, 0}, "Subnet": {1, 0}, "SecurityGroup": {1, 0}, "Instance": {1, 0}, "SubnetGroup": {4, 2}, "ParameterGroup": {7, 2},
		"Zone": {4, 2}, "Record": {3, 2}, "Role": {9, 2}, "Bucket": {4, 1}, "Queue": {4, 1},
	}
	for kind := range costs {
		t.Run(kind, func(t *testing.T) {
			a := newAccount(t)
			s := a.seed(kind, west, 3, 1200)
			// Short pages make the account's list 120 calls long.
			a.Adjust(func(o *sandbox.Options) { o.PageSize = 10 })
			for range 2 {
				if calls := a.sweep(s); total(calls) > costs[kind].steady+costs[kind].learning {
					t.Errorf("an early sweep made %v", calls)
				}
			}
			same(t, "calls in a later sweep", total(a.sweep(s)), costs[kind].steady)
		})
	}
}

func TestAListThatRunsOutIsFinishedByName(t *testing.T) {
	a := newAccount(t)
	s := a.seed("SecurityGroup", west, 300, 3000)
	if calls := total(a.sweep(s)); calls > 3 {
		t.Errorf("the first sweep made %d calls", calls)
	}
	same(t, "calls in the second", total(a.sweep(s)), 2)
}

func TestSixThousandRecordsAreReadByThePage(t *testing.T) {
	a := newAccount(t)
	s := a.seed("Record", "", 6000, 0)
	edited := false
	a.hold = func(ctx context.Context, request executors.Request) error {
		if request.Operation != "ListResourceRecordSets" || edited {
			return nil
		}
		// An edit lands while the sweep is under way.
		edited = true
		r := s.resources[5000]
		r.Want = executors.Fields{"ttl": 5}
		return s.kind.Update(ctx, s.client, r, a.read(s, r).State, []string{"ttl"})
	}
	same(t, "calls, with the edit's read", a.sweep(s),
		map[string]int{"route53:GetHostedZone": 1, "route53:ListResourceRecordSets": 21 + 1, "route53:ChangeResourceRecordSets": 1})
}

func TestALaggingTaggingAPIHidesNoDeletionAndInventsNoDrift(t *testing.T) {
	for kind, deletion := range map[string][2]string{"Bucket": {"s3:DeleteBucket", "BucketName=%s"}, "Queue": {"sqs:DeleteQueue", "QueueUrl=%s"}} {
		a := newAccount(t)
		s := a.seed(kind, west, 5, 0)
		a.Adjust(func(o *sandbox.Options) { o.TagLag = time.Hour })
		gone, retagged := s.resources[0], &s.resources[1]
		a.do(west, deletion[0], deletion[1], gone.ID)
		retagged.Want = executors.Fields{"tags": map[string]any{"team": "b"}}
		if err := s.kind.Tag(t.Context(), s.client, *retagged, a.read(s, *retagged).State, map[string]string{"team": "b"}, nil); err != nil {
			t.Fatal(err)
		}
		found := a.list(s)
		same(t, kind+" observations", len(found), 4)
		same(t, "the deleted "+kind, found[gone.ID].ID, "")
		same(t, "the retagged "+kind, found[retagged.ID].State["tags"], retagged.Want["tags"])
	}
}

func TestABucketThatWasNeverTaggedIsReadSingly(t *testing.T) {
	a := newAccount(t)
	s := a.seed("Bucket", east, 5, 0)
	a.do(east, "s3:CreateBucket", "BucketName=bare")
	s.resources = append([]erasedResource{{ID: "bare"}}, s.resources...)
	same(t, "calls", a.sweep(s), map[string]int{"tagging:GetResources": 1, "s3:ListBuckets": 1, "s3:GetBucketTagging": 1})
}

func TestDeniedBulkCallsFallBackToSingleReads(t *testing.T) {
	a := newAccount(t)
	buckets, queues, roles := a.seed("Bucket", west, 8, 0), a.seed("Queue", west, 8, 0), a.seed("Role", "", 8, 0)
	a.deny("GetResources", "GetAccountAuthorizationDetails")
	same(t, "calls", a.sweep(buckets, queues, roles), map[string]int{
		"s3:GetBucketTagging": 8, "sqs:GetQueueUrl": 1, "sqs:GetQueueAttributes": 8, "sqs:ListQueueTags": 8,
		"iam:GetRole": 8, "iam:ListRolePolicies": 8, "iam:ListAttachedRolePolicies": 8,
	})
	a.deny("ListBuckets")
	same(t, "calls with no bucket list", a.sweep(buckets), map[string]int{"tagging:GetResources": 1, "s3:GetBucketTagging": 8})
}

func TestADeletedZoneIsNotAskedForEachRecord(t *testing.T) {
	a := newAccount(t)
	s := a.seed("Record", "", 50, 0)
	a.list(s)
	zones, id := scope{kind: kindNamed("Zone"), client: s.client}, erasedResource{ID: a.parents[""], Want: executors.Fields{"forceDestroy": true}}
	if err := zones.kind.Delete(t.Context(), s.client, id, a.read(zones, id).State); err != nil {
		t.Fatal(err)
	}
	same(t, "calls", total(a.calls(func() { same(t, "observations", len(a.list(s)), 0) })), 1+hopelessRefusals)
}

func TestAKnownResourceIsReadInOneRoundTrip(t *testing.T) {
	for kind, calls := range map[string]int{"VPC": 2, "Bucket": 2, "Queue": 2, "Zone": 2, "Record": 1, "SubnetGroup": 2, "ParameterGroup": 3, "Role": 4} {
		a := newAccount(t)
		s := a.seed(kind, west, 1, 0)
		r := s.resources[0]
		r.Want = map[string]executors.Fields{"VPC": {"enableDnsSupport": true}, "Bucket": {"objectLockEnabled": false}}[kind]
		if kind == "Role" {
			a.do("", "iam:PutRolePolicy", `RoleName=%s&PolicyName=p&PolicyDocument={"Version":"2012-10-17","Statement":[{"Effect":"Deny","Action":"*","Resource":"*"}]}`, r.ID)
		}
		before := a.read(s, r)
		r.Last = &before.State
		// No call is answered until all have been asked, so a read in sequence never ends.
		asked, allAsked := make(chan struct{}, 100), make(chan struct{})
		go func() {
			for range calls {
				<-asked
			}
			close(allAsked)
		}()
		a.hold = func(context.Context, executors.Request) error {
			asked <- struct{}{}
			select {
			case <-allAsked:
				return nil
			case <-time.After(time.Minute):
				return refusedf("the calls came in sequence")
			}
		}
		same(t, kind+" calls", total(a.calls(func() { same(t, kind, a.read(s, r), before) })), calls)
	}
}
