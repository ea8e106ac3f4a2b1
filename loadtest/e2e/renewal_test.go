package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/services"
)

func TestAnAssumedRoleIsRenewedOnceAsItNearsExpiry(t *testing.T) {
	// A session lasts an hour and is renewed five minutes early. The first is dated back, so that it has two seconds to go.
	const groups, usable, left = 4, 55 * time.Minute, 2 * time.Second
	s, c := startOnSandbox(t, sandbox.Options{}, unlimited, func(config *services.Config) { config.Roles = []services.Role{services.Intake, services.Executor} })
	s.applyMany(groups, group)

	var mu sync.Mutex
	var assumed []time.Time
	var keys []string
	c.intercept.Store(new(func(call sandbox.Call, serve func()) {
		mu.Lock()
		defer mu.Unlock()
		if call.Operation == "AssumeRole" {
			if assumed = append(assumed, time.Now()); len(assumed) == 1 {
				c.ahead.Store(int64(left - usable))
				defer c.ahead.Store(0)
			}
		} else if call.Service == "ec2" {
			keys = append(keys, call.AccessKey)
		}
		serve()
	}))
	s.apply(strings.Replace(account(c.url), "\nspec:", "\nspec:\n  assumeRoleChain: [{roleARN: 'arn:aws:iam::123456789012:role/kedge'}]", 1))
	ctx, ref := bounded(t), s.ref("securitygroup/")
	readAll := func() {
		var reads sync.WaitGroup
		for i := range groups {
			reads.Go(func() { must(s.api.Reconcile(ctx, ref.Resource.Ref("", fmt.Sprint("item-", i)), false)) })
		}
		reads.Wait()
	}
	eventually(t, "a renewal", func() error {
		readAll()
		return equal(c.calls("sts:AssumeRole") > 1, true)
	})
	mu.Lock()
	keys = nil
	mu.Unlock()
	for range 3 {
		readAll()
	}

	mu.Lock()
	defer mu.Unlock()
	expect(t, "times that the role was assumed", len(assumed), 2)
	// The cloud gives the expiry in whole seconds.
	expect(t, "the first session was used up", assumed[1].Sub(assumed[0]) >= left-time.Second, true)
	expect(t, "calls after the renewal", len(keys) >= 3*groups, true)
	expect(t, "keys that they used", len(slices.Compact(keys)), 1)
}
