package aws

import (
	"slices"
	"time"
)

// work is the rest of an operation that AWS goes on with after it has answered.
type work struct {
	due    time.Time
	finish func()
}

func (r *request) later(finish func()) {
	r.region.background = append(r.region.background, work{r.time.Add(r.config.ProvisionTime), finish})
}

// finishWork runs at the start of each call, so it needs no timers.
func (g *region) finishWork(now time.Time) {
	g.background = slices.DeleteFunc(g.background, func(w work) bool {
		if now.Before(w.due) {
			return false
		}
		w.finish()
		return true
	})
}
