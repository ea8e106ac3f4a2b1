package api

import (
	"encoding/json"
	"net/http"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
)

// sendTimeout frees a watch whose client has stopped reading.
const sendTimeout = 15 * time.Second

// eventStream writes a watch's events. After a failed write it drops the rest, and flush says why.
type eventStream struct {
	target  target
	shown   view
	control *http.ResponseController
	encoder *json.Encoder
	err     error
}

type watchEvent struct {
	Type   watch.EventType `json:"type"`
	Object any             `json:"object"`
}

func newEventStream(w http.ResponseWriter, t target, shown view) *eventStream {
	w.Header().Set("Content-Type", "application/json")
	return &eventStream{target: t, shown: shown, control: http.NewResponseController(w), encoder: json.NewEncoder(w)}
}

func (s *eventStream) send(what watch.EventType, o *object.Object) {
	s.write(watchEvent{what, s.shown.one(o)})
}

func (s *eventStream) bookmark(revision uint64, endOfInitial bool) {
	mark := remains(s.target, store.Entry{}, revision)
	if endOfInitial {
		mark.SetAnnotations(map[string]string{metav1.InitialEventsAnnotationKey: "true"})
	}
	if _, isTable := s.shown.(tableView); isTable {
		s.write(watchEvent{watch.Bookmark, s.shown.many(nil, metav1.ListMeta{ResourceVersion: mark.GetResourceVersion()})})
		return
	}
	s.write(watchEvent{watch.Bookmark, mark.Object})
}

func (s *eventStream) fail(err error) {
	s.write(watchEvent{watch.Error, statusOf(err)})
	_ = s.flush() // the watch is over either way
}

func (s *eventStream) write(event watchEvent) {
	if s.err == nil {
		// The socket's deadline goes by the real clock. A writer that has none is no worse off.
		_ = s.control.SetWriteDeadline(time.Now().Add(sendTimeout))
		s.err = s.encoder.Encode(event)
	}
}

func (s *eventStream) flush() error {
	if s.err == nil {
		s.err = s.control.Flush()
		_ = s.control.SetWriteDeadline(time.Time{})
	}
	return s.err
}

// remains returns what the index can tell of an object that the store no longer holds.
func remains(t target, entry store.Entry, revision uint64) *object.Object {
	o := &object.Object{}
	o.SetGroupVersionKind(t.served())
	o.SetResourceVersion(strconv.FormatUint(revision, 10))
	if entry.Exists() {
		o.SetNamespace(entry.Key.Namespace)
		o.SetName(entry.Key.Name)
		o.SetUID(entry.UID)
		o.SetLabels(entry.Labels)
	}
	return o
}

func revisionOf(o *object.Object) uint64 {
	revision, _ := strconv.ParseUint(o.GetResourceVersion(), 10, 64) // the store sets it
	return revision
}
