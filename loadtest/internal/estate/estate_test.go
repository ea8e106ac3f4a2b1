package estate

import (
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kedge/kedge/internal/sandbox"
)

func TestTheReferenceEstateHasItsMix(t *testing.T) {
	got := map[string]int{}
	for _, r := range Reference.Resources() {
		got[string(r.Kind)]++
		got[r.Claim.Region]++
		if r.Kind == Record {
			got[r.Claim.zone]++
		}
	}
	want := map[string]int{
		"Instance": 300, "SecurityGroup": 600, "Subnet": 300, "Record": 600, "Bucket": 200, "Queue": 200, "Role": 200,
		"us-east-1": 1200, "eu-west-1": 1200, "zone-0-0": 200, "zone-0-1": 200, "zone-0-2": 200,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestADeckRepeatsNothingUntilItMust(t *testing.T) {
	deck, dealt := Reference.Shuffle(1), map[Resource]bool{}
	for _, hand := range [][]Resource{deck.Deal(150, Role), deck.Deal(1000), deck.Deal(1250)} {
		for _, r := range hand {
			dealt[r] = true
		}
	}
	if len(dealt) != Reference.Size() {
		t.Errorf("%d deals gave %d different resources", Reference.Size(), len(dealt))
	}
}

func TestUnmanagedResourcesFitBesideALargerEstateAndPassForNoneOfIt(t *testing.T) {
	const e = Reference + 6
	cloud := sandbox.New(sandbox.Options{EventLoss: 1, PageSize: 2})
	for block := range e.blocks() {
		for number := range zonesPerBlock {
			name := zoneName(block, number) + domain
			if _, err := cloud.Do("test", regions[0], "route53", "CreateHostedZone", url.Values{"Name": {name}, "CallerReference": {name}}); err != nil {
				t.Fatal(err)
			}
		}
	}
	account, err := OpenAccount(cloud)
	if err != nil {
		t.Fatal(err)
	}
	if err := account.SeedUnmanaged(e); err != nil {
		t.Fatal(err)
	}
	for _, r := range e.Resources() {
		if err := account.Check(r); err == nil || !strings.Contains(err.Error(), r.Claim.Name) {
			t.Fatalf("%s was never made, but its check gave %v", r, err)
		}
	}
}
