package e2e

import (
	"context"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/services"
)

// hastyWhile cuts short the time that each call gets, for as long as the flag is set.
func hastyWhile(flag *atomic.Bool) func(*services.Config) {
	return func(config *services.Config) {
		connect := config.Providers[0].Connect
		config.Providers[0].Connect = func(ctx context.Context, given executors.Config) (*executors.Session, error) {
			transport := given.Transport
			given.Transport = func(ctx context.Context, request executors.Request, send func(context.Context) (string, error)) error {
				return transport(ctx, request, func(ctx context.Context) (string, error) {
					if !flag.Load() {
						return send(ctx)
					}
					ctx, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
					defer cancel()
					return send(ctx)
				})
			}
			return connect(ctx, given)
		}
	}
}

func TestACallThatHangsIsNeverTakenForADeletion(t *testing.T) {
	for action, doing := range map[string]string{"": "read", "DeleteDBInstance": "delete"} {
		t.Run(doing, func(t *testing.T) {
			var hanging atomic.Bool
			s, c := startOnSandbox(t, sandbox.Options{}, withoutSweeps, unlimited, hastyWhile(&hanging))
			s.applyDatabase()
			s.settled(orders)
			instance := s.get(s.only("instance.rds", ofOrders)).GetName()

			var abandoned atomic.Int64
			hanging.Store(true)
			c.front.Store(new(func(_ http.ResponseWriter, r *http.Request) bool {
				if asked := peek(r).PostFormValue("Action"); action != "" && asked != action {
					return false
				}
				<-r.Context().Done()
				abandoned.Add(1)
				return true
			}))
			s.requestDeletion(orders)
			eventually(t, "a call to be given up and tried again", func() error { return equal(abandoned.Load() >= 2, true) })
			claim := s.shows(orders, instance+": cannot "+doing+" it")
			expectText(t, object.FindCondition(claim, object.Synced).Message, "deadline exceeded")
			expect(t, "why it is not ready", object.FindCondition(claim, object.Ready).Reason, object.ReasonDeleting)
			expect(t, "databases", len(c.databases()), 1)
			c.wantCalls("ec2:DeleteSecurityGroup", 0)

			c.front.Store(nil)
			s.gone(orders)
			expect(t, "databases", c.databases(), "[]")
			c.wantCalls("ec2:DeleteSecurityGroup", 1)
		})
	}
}
