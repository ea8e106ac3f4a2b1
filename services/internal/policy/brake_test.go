package policy

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/services/internal/platformtest"
)

func TestRacingReplicasGetNoMoreThanTheThresholdThrough(t *testing.T) {
	objects := platformtest.New(t).Role(t, "executor", "a").Objects
	var through atomic.Int32
	var replicas sync.WaitGroup
	for asked := range uint64(40) {
		replicas.Go(func() {
			var admitted bool
			if err := UpdateBrake(t.Context(), objects, func(brake *drift.Brake) {
				admitted = brake.Admit(drift.BrakeLimit{Threshold: 7, Window: time.Hour}, asked+1, 1, time.Now())
			}); err != nil {
				t.Error(err)
			} else if admitted {
				through.Add(1)
			}
		})
	}
	replicas.Wait()
	if through.Load() != 7 {
		t.Errorf("%d got through, want 7", through.Load())
	}
}
