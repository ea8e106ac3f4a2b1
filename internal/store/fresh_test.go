package store

import (
	"context"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
)

// slowLeader has not stored the latest write until it has been asked for its state a few times.
type slowLeader struct {
	jetstream.JetStream
	// before is what the write replaces, if anything.
	before *jetstream.RawStreamMsg
	behind int
}

type slowStream struct {
	jetstream.Stream
	leader *slowLeader
}

func (l *slowLeader) Stream(ctx context.Context, name string) (jetstream.Stream, error) {
	stream, err := l.JetStream.Stream(ctx, name)
	if l.behind--; err == nil && l.behind > 0 {
		stream.CachedInfo().State.LastSeq--
	}
	return stream, err
}

func (s slowStream) GetLastMsgForSubject(ctx context.Context, subject string) (*jetstream.RawStreamMsg, error) {
	switch {
	case s.leader.behind <= 0:
		return s.Stream.GetLastMsgForSubject(ctx, subject)
	case s.leader.before == nil:
		return nil, jetstream.ErrMsgNotFound
	}
	return s.leader.before, nil
}

func TestAReadIsNeverBehindTheIndex(t *testing.T) {
	h := newHarness(t)
	index, bucket := h.index(), h.objects.bucket
	leader := &slowLeader{JetStream: h.js}
	bucket.js, bucket.stream = leader, slowStream{bucket.stream, leader}
	for _, step := range []struct {
		name string
		edit func(*Record)
	}{{"a creation", spec("first")}, {"an edit", spec("second")}, {"a deletion", remove}} {
		leader.before, _ = bucket.stream.GetLastMsgForSubject(t.Context(), bucket.prefix+thing("a").Encode())
		written := h.write("a", step.edit)
		h.sync(index)
		leader.behind = 3
		if read := h.get("a"); read.Revision != written.Revision {
			t.Fatalf("after %s at revision %d, read revision %d", step.name, written.Revision, read.Revision)
		}
	}
}
