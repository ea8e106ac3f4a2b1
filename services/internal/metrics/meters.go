// Package metrics counts what one process does, for Prometheus. No label holds a name, a namespace
// or any other text of a user's.
package metrics

import (
	"cmp"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/drift"
)

// Providers name their services and operations, some from the paths that they call, so each has a cap.
const (
	maxServices   = 100
	maxOperations = 1000
	overflow      = "other"
)

var (
	workBuckets   = []float64{.005, .025, .1, .25, .5, 1, 2.5, 10, 30, 120}
	repairBuckets = []float64{.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900, 3600}
	callResults   = map[executors.ErrorClass]string{
		executors.Unknown: "fault", executors.Throttled: "throttled", executors.Busy: "busy", executors.Refused: "refused", executors.Invalid: "invalid",
	}
)

// Meters are one server's counters and histograms.
type Meters struct {
	Registry *prometheus.Registry

	reconciles, calls, detected, repaired, notifications *prometheus.CounterVec
	reconcileTime, callTime, budgetWait, repairTime      *prometheus.HistogramVec
	services, operations                                 capped
}

// New returns meters in a registry of their own.
func New() *Meters {
	m := &Meters{Registry: prometheus.NewRegistry(), services: capped{most: maxServices}, operations: capped{most: maxOperations}}
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return promauto.With(m.Registry).NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	histogram := func(name, help string, buckets []float64, labels ...string) *prometheus.HistogramVec {
		return promauto.With(m.Registry).NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, labels)
	}
	m.reconciles = counter("kedge_reconciles_total", "Passes over an object.", "role", "result")
	m.reconcileTime = histogram("kedge_reconcile_duration_seconds", "How long a pass took, without its time in the queue.", workBuckets, "role")
	m.calls = counter("kedge_cloud_calls_total", "Requests sent to a cloud, retries and pages included.", "cloud", "service", "operation", "result")
	m.callTime = histogram("kedge_cloud_call_duration_seconds", "How long a cloud took to answer.", workBuckets, "cloud", "service")
	m.budgetWait = histogram("kedge_budget_wait_seconds", "How long a request waited for the call budget.", workBuckets, "cloud", "service")
	m.detected = counter("kedge_drift_detected_total", "Changes found that were made behind kedge's back.", "cloud", "found_by")
	m.repaired = counter("kedge_drift_repaired_total", "Drifts that kedge put back.", "cloud")
	m.repairTime = histogram("kedge_drift_repair_seconds", "From a change, or its discovery if no audit event dates it, to its confirmed repair.", repairBuckets, "cloud")
	m.notifications = counter("kedge_notifications_total", "Attempts to deliver a notification, and notifications given up on.", "format", "result")
	return m
}

// ExpectDrift starts a cloud's counts at zero, since Prometheus sees no increase in a new series.
func (m *Meters) ExpectDrift(cloud string) {
	m.detected.WithLabelValues(cloud, string(drift.ByEvent))
	m.detected.WithLabelValues(cloud, string(drift.BySweep))
	m.repaired.WithLabelValues(cloud)
	m.repairTime.WithLabelValues(cloud)
}

// Reconciled counts a pass. A fault is kedge's own or the store's; a failure is shown on the object.
func (m *Meters) Reconciled(role string, took time.Duration, fault, failure error) {
	result := "ok"
	if fault != nil {
		result = "fault"
	} else if failure != nil {
		result = "failed"
	}
	m.reconciles.WithLabelValues(role, result).Inc()
	m.reconcileTime.WithLabelValues(role).Observe(took.Seconds())
}

// Waited notes a request's wait for the budget.
func (m *Meters) Waited(cloud string, request executors.Request, took time.Duration) {
	m.budgetWait.WithLabelValues(cloud, m.services.admit(cloud, request.Service)).Observe(took.Seconds())
}

// Called counts a request that was sent.
func (m *Meters) Called(cloud string, request executors.Request, took time.Duration, err error) {
	result, service := "ok", m.services.admit(cloud, request.Service)
	if err != nil {
		result = callResults[executors.AsError(err).Class]
	}
	m.calls.WithLabelValues(cloud, service, m.operations.admit(service, request.Operation), result).Inc()
	m.callTime.WithLabelValues(cloud, service).Observe(took.Seconds())
}

// DriftStored counts what is new in a record that has replaced another, or the zero value.
func (m *Meters) DriftStored(cloud string, before, after drift.Record) {
	if before.ID == "" {
		m.detected.WithLabelValues(cloud, string(after.FoundBy)).Inc()
	}
	if after.Status == drift.Repaired && before.Status != drift.Repaired {
		m.repaired.WithLabelValues(cloud).Inc()
		m.repairTime.WithLabelValues(cloud).Observe(max(after.RepairedAt.Sub(cmp.Or(after.ChangedAt, after.DetectedAt)), 0).Seconds())
	}
}

// Notifications returns the count of a format's notifications that had that result.
func (m *Meters) Notifications(format, result string) prometheus.Counter {
	return m.notifications.WithLabelValues(format, result)
}

// capped lets the first values of a label through, and has all later ones share one.
type capped struct {
	most int

	mu    sync.Mutex
	known map[[2]string]bool
}

func (c *capped) admit(under, value string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if key := [2]string{under, value}; !c.known[key] {
		if len(c.known) >= c.most {
			return overflow
		}
		if c.known == nil {
			c.known = map[[2]string]bool{}
		}
		c.known[key] = true
	}
	return value
}
