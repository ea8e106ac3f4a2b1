package gcp

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox/meter"
)

// declareChildren gives the instance db databases and users, and returns them.
func (s scene) declareChildren(databases, users int) (children []*object.Object) {
	for i := range databases {
		children = append(children, s.declare("Database.sql", fmt.Sprint("database", i), "{instanceRef: {name: db}, skipFinalBackup: true}"))
	}
	for i := range users {
		children = append(children, s.declare("User.sql", fmt.Sprint("user", i), "{instance: db}"))
	}
	return children
}

// The instance refuses a change while it has one under way, so one call for each means that none overlapped.
func TestWorkOnOneInstanceIsQueued(t *testing.T) {
	s := begin(t, meter.Config{ProvisionTime: 100 * time.Millisecond})
	s.Settled(s.declare("DatabaseInstance.sql", "db", sqlInstance))
	children := s.declareChildren(5, 8)
	for _, child := range children {
		s.Settled(child)
	}
	s.expectSent("sql:databases.insert", 5)
	s.expectSent("sql:users.insert", 8)

	s.Delete(children[3:7]...)
	s.expectSent("sql:databases.delete", 2)
	s.expectSent("sql:users.delete", 2)
}

func TestOnlyTheFirstInLineAsksABusyInstance(t *testing.T) {
	s := begin(t, meter.Config{})
	s.Settled(s.declare("DatabaseInstance.sql", "db", sqlInstance))
	config := s.Config()
	config.ProvisionTime = time.Hour
	s.Configure(config)
	s.do(http.MethodPost, "/sqladmin"+project+"/instances/db/backupRuns", "{}")
	config.ProvisionTime = 0
	s.Configure(config)

	first := s.declare("User.sql", "first", "{instance: db}")
	waiting := []*object.Object{s.Shows(first, "operationInProgress")}
	for _, child := range s.declareChildren(2, 0) {
		waiting = append(waiting, s.Shows(child, "waiting for its turn, since the instance db"))
	}
	for _, child := range waiting {
		if reason := object.FindCondition(child, object.Synced).Reason; reason != object.ReasonUpdating {
			t.Errorf("%s shows as %s", child.GetName(), reason)
		}
	}
	s.expectSent("sql:databases.insert", 0)

	s.ahead.Add(int64(time.Hour))
	for _, child := range waiting {
		s.Settled(child)
	}
	s.expectSent("sql:databases.insert", 2)
}
