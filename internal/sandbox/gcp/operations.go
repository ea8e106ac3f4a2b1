package gcp

import (
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// operation is a change that takes ProvisionTime.
type operation struct {
	*request
	name, failure  string
	ends           time.Time
	done           bool
	finish, revert func()
}

// FailNext makes the next operation of a method, such as "sql:instances.insert", fail at its end.
func (s *Server) FailNext(method, message string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures[method] = message
}

// lock returns the resource that can have only one operation at a time.
func (r *request) lock() string {
	if r.nested {
		return parentOf(r.key())
	}
	return r.key()
}

func (s *Server) busy(r *request) bool {
	return slices.ContainsFunc(s.running, func(o *operation) bool { return o.lock() == r.lock() })
}

func busy(r *request) *reply {
	switch r.api {
	case "sqladmin":
		return refusal(http.StatusConflict, "", "operationInProgress", "Operation failed because another operation was already in progress.")
	case "container":
		return refusal(http.StatusBadRequest, "FAILED_PRECONDITION", "failedPrecondition", "Cluster is running incompatible operation.")
	case "redis":
		return refusal(http.StatusConflict, "ABORTED", "", "unable to queue the operation")
	}
	return refusal(http.StatusBadRequest, "", "resourceNotReady", "The resource '%s' is not ready", r.path)
}

func (s *Server) setState(r *request, state int) {
	if doc := s.resources[r.key()]; doc != nil && r.stateField != "" {
		doc[r.stateField] = r.states[state]
	}
}

// begin starts a change. Cloud Storage and Pub/Sub have no operations, and make it at once.
func (s *Server) begin(r *request, state int, finish, revert func()) *reply {
	if r.api == "storage" || r.api == "pubsub" {
		finish()
		s.audit(r, nil, document{})
		if state == whileDeleted {
			return ok(document{})
		}
		return ok(s.resources[r.key()])
	}
	s.serial++
	method := r.service() + ":" + r.method()
	o := &operation{request: r, name: "operation-" + strconv.Itoa(s.serial), failure: s.failures[method], ends: s.Now().Add(s.Config().ProvisionTime), finish: finish, revert: revert}
	delete(s.failures, method)
	s.operations[o.key()], s.running = o, append(s.running, o)
	s.setState(r, state)
	s.audit(r, o, document{})
	return ok(o.shown())
}

// advance ends the operations whose time has come.
func (s *Server) advance() {
	now := s.Now()
	s.running = slices.DeleteFunc(s.running, func(o *operation) bool {
		if o.done = !now.Before(o.ends); !o.done {
			return false
		}
		status := document{}
		if o.failure == "" {
			o.finish()
		} else {
			o.revert()
			status = document{"code": 8, "message": o.failure}
		}
		s.setState(o.request, whenReady)
		s.audit(o.request, o, status)
		return true
	})
}

// key puts an operation in its resource's region or location, if that has one.
func (o *operation) key() string {
	depth := 4
	switch parts := strings.Split(o.path, "/"); {
	case o.api == "sqladmin":
		depth = 2
	case parts[2] == "global":
		depth = 3
	}
	return path.Join(o.api, path.Join(strings.Split(o.path, "/")[:depth]...), "operations", o.name)
}

func (o *operation) shown() document {
	doc := document{"name": o.name, "status": map[bool]string{false: "RUNNING", true: "DONE"}[o.done], "targetLink": o.path}
	if o.api == "redis" {
		doc = document{"name": strings.TrimPrefix(o.key(), "redis/"), "done": o.done}
	}
	switch {
	case !o.done || o.failure == "":
	case o.api == "compute" || o.api == "sqladmin":
		doc["error"] = document{"errors": []any{document{"code": "QUOTA_EXCEEDED", "message": o.failure}}}
	default:
		doc["error"] = document{"code": 8, "message": o.failure}
	}
	return doc
}

func (s *Server) getOperation(r *request) *reply {
	if o := s.operations[r.key()]; o != nil {
		return ok(o.shown())
	}
	return notFound(r.path)
}
