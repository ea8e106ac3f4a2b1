package cloud

import (
	"sync"
	"time"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/insight"
)

const secondsKept = 60

// usage counts one replica's calls against each budget over the last minute.
type usage struct {
	mu     sync.Mutex
	scopes map[string]*scopeUsage
}

type scopeUsage struct {
	budget  drift.Budget
	seconds [secondsKept]second
}

type second struct {
	unix             int64
	calls, throttled int
}

func (u *usage) add(scope string, budget drift.Budget, now time.Time, calls, throttled int) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.scopes == nil {
		u.scopes = map[string]*scopeUsage{}
	}
	if u.scopes[scope] == nil {
		u.scopes[scope] = &scopeUsage{}
	}
	used := u.scopes[scope]
	at := &used.seconds[now.Unix()%secondsKept]
	if at.unix != now.Unix() {
		*at = second{unix: now.Unix()}
	}
	used.budget, at.calls, at.throttled = budget, at.calls+calls, at.throttled+throttled
}

// lastMinute forgets the scopes that it has nothing to say of.
func (u *usage) lastMinute(cloud string, now time.Time) (budgets []insight.Budget) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for scope, used := range u.scopes {
		budget := insight.Budget{Cloud: cloud, Scope: scope, Allowed: used.budget.PerSecond * secondsKept}
		for _, at := range used.seconds {
			if now.Unix()-at.unix < secondsKept {
				budget.Calls, budget.Throttled = budget.Calls+at.calls, budget.Throttled+at.throttled
			}
		}
		if budget.Calls+budget.Throttled == 0 {
			delete(u.scopes, scope)
		} else {
			budgets = append(budgets, budget)
		}
	}
	return budgets
}
