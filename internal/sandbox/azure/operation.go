package azure

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"
)

type operation struct {
	resource      *resource
	ends          time.Time
	failure       string
	deletes, done bool
}

func (r *resource) setState(state string) {
	switch r.kind.state {
	case "":
	case "properties.state":
		set(r.body, r.kind.state, cmp.Or(serverStates[state], state))
	default:
		set(r.body, r.kind.state, state)
	}
}

var serverStates = map[string]string{"Creating": "Provisioning", "Succeeded": "Ready", "Deleting": "Dropping", "Failed": "Disabled"}

// begin answers a write or a delete that has been accepted.
func (s *Server) begin(c *call, r *resource, created bool) *reply {
	k := r.kind
	op := &operation{resource: r, ends: s.Now(), deletes: c.method == http.MethodDelete}
	if c.direct || !slices.Contains(k.slow, c.method) {
		s.audit(c, op.ends, true)
		if s.end(op); op.deletes {
			return answer(http.StatusOK, nil)
		}
		return answer(http.StatusOK, s.show(r))
	}
	id, name := s.guid(), strings.ToLower(c.name())
	op.ends, op.failure = op.ends.Add(s.Config().ProvisionTime), s.failures[name]
	delete(s.failures, name)
	r.busy, s.operations[id], s.running = op, op, append(s.running, op)
	s.audit(c, op.ends, op.failure == "")

	out := answer(http.StatusAccepted, nil)
	switch {
	case op.deletes:
		r.setState("Deleting")
	case created:
		r.setState("Creating")
	default:
		r.setState("Updating")
	}
	if !op.deletes && !k.accepts {
		out = answer(http.StatusOK, s.show(r))
		if created {
			out.status = http.StatusCreated
		}
	}
	link := func(collection string) string {
		return armURL + root + "/providers/" + c.namespace + "/locations/westeurope/" + collection + "/" + id + "?api-version=" + c.query.Get("api-version")
	}
	if out.status == http.StatusAccepted {
		out.header.Set("Location", link("operationResults"))
	}
	if !k.locationOnly {
		out.header.Set("Azure-AsyncOperation", link("operations"))
	}
	return out
}

// settle ends the operations whose time has come.
func (s *Server) settle() {
	now := s.Now()
	s.running = slices.DeleteFunc(s.running, func(op *operation) bool {
		if !now.Before(op.ends) {
			s.end(op)
		}
		return op.done
	})
}

func (s *Server) end(op *operation) {
	r := op.resource
	op.done, r.busy = true, nil
	switch {
	case op.failure != "":
		r.setState("Failed")
	case !op.deletes:
		r.setState("Succeeded")
	case s.find(r.id) == r:
		for _, gone := range append(s.under(r.id, nil), r) {
			delete(s.resources, strings.ToLower(gone.id))
		}
	}
}

func (s *Server) showOperation(c *call) *reply {
	const failed = "The operation could not be completed."
	op, results := s.operations[c.name()], c.types[1] == "operationResults"
	switch {
	case op == nil:
		return refuse(http.StatusNotFound, "NotFound", "The operation was not found.")
	case results && !op.done:
		return answer(http.StatusAccepted, nil)
	case results && op.failure != "":
		return refuse(http.StatusConflict, op.failure, failed)
	case results:
		return answer(http.StatusOK, nil)
	case !op.done:
		return answer(http.StatusOK, object{"status": "InProgress"})
	case op.failure != "":
		return answer(http.StatusOK, object{"status": "Failed", "error": object{"code": op.failure, "message": failed}})
	}
	return answer(http.StatusOK, object{"status": "Succeeded"})
}
