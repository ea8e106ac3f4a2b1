package azure

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	lockDuration = time.Minute
	// maxQueued drops the oldest events of a queue that no one reads.
	maxQueued = 50_000
	// lockSize is that of the GUID which a delivery has for its tag.
	lockSize = 16
)

type message struct {
	sequence int
	body     []byte
	visible  time.Time
	lock     string
}

// audit queues the Event Grid event of a call that ends at a time. The caller holds the lock.
func (s *Server) audit(c *call, ends time.Time, succeeded bool) {
	verb := cmp.Or(map[string]string{http.MethodDelete: "Delete", http.MethodPost: "Action"}[c.method], "Write")
	outcome, status := "Success", "Succeeded"
	if !succeeded {
		outcome, status = "Failure", "Failed"
	}
	claims := object{"appid": c.actor}
	if strings.Contains(c.actor, "@") {
		claims = object{"appid": "c44b4083-3bb0-49c1-b47d-974e53cbdf3c", "http://schemas.xmlsoap.org/ws/2005/05/identity/claims/upn": c.actor}
	}
	operation := c.namespace + "/" + strings.Replace(c.operation(), "resourceGroups/", "subscriptions/resourceGroups/", 1)
	id := strings.Replace(c.id, "/resourceGroups/", "/resourcegroups/", 1)
	body, _ := json.Marshal(object{
		"id": s.guid(), "topic": root, "subject": id, "eventType": "Microsoft.Resources.Resource" + verb + outcome, "eventTime": ends,
		"dataVersion": "2", "metadataVersion": "1",
		"data": object{
			"authorization": object{"scope": id, "action": operation}, "claims": claims,
			"correlationId":    cmp.Or(c.header.Get("x-ms-correlation-request-id"), s.guid()),
			"resourceProvider": c.namespace, "resourceUri": id, "operationName": operation, "status": status, "subscriptionId": Subscription, "tenantId": tenant,
		},
	})
	for _, delay := range s.Deliveries() {
		s.serial++
		s.queue = append(s.queue, &message{sequence: s.serial, body: body, visible: ends.Add(delay)})
	}
	s.queue = s.queue[max(0, len(s.queue)-maxQueued):]
}

// peek returns the first message that is ready, if there is one.
func (s *Server) peek() []message {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.Now()
	for _, m := range s.queue {
		if !now.Before(m.visible) {
			return []message{*m}
		}
	}
	return nil
}

// lock hides some of the messages that are ready, until they are settled or their time runs out.
func (s *Server) lock(most int) (batch []message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.Now()
	for _, m := range s.queue {
		if len(batch) < most && !now.Before(m.visible) {
			s.serial++
			m.visible, m.lock = now.Add(lockDuration), fmt.Sprintf("%0*x", lockSize, s.serial)
			batch = append(batch, *m)
		}
	}
	return batch
}

// unlock removes a message or makes it ready again, and reports whether the lock still held.
func (s *Server) unlock(lock string, remove bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.Now()
	at := slices.IndexFunc(s.queue, func(m *message) bool { return m.lock == lock && now.Before(m.visible) })
	switch {
	case at < 0:
		return false
	case remove:
		s.queue = slices.Delete(s.queue, at, at+1)
	default:
		s.queue[at].visible, s.queue[at].lock = now, ""
	}
	return true
}
