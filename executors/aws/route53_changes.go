package aws

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/service/route53"
	r53types "github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/kedge/kedge/executors"
)

// batchSize measures changes as Route 53's limits do: an UPSERT counts twice in each.
type batchSize struct{ changes, values, characters int }

// largestBatch has Route 53's limits on values and characters. Its changes are a second's refill
// of their bucket, so that a modest share of that bucket can still pay for a batch.
var largestBatch = batchSize{changes: 100, values: 1000, characters: 32000}

func (s batchSize) plus(changes []r53types.Change) batchSize {
	for _, change := range changes {
		times, records := 1, value(change.ResourceRecordSet).ResourceRecords
		if change.Action == r53types.ChangeActionUpsert {
			times = 2
		}
		s.changes += times
		s.values += times * max(len(records), 1)
		for _, record := range records {
			s.characters += times * len(value(record.Value))
		}
	}
	return s
}

func (s batchSize) fits() bool {
	return s.changes <= largestBatch.changes && s.values <= largestBatch.values && s.characters <= largestBatch.characters
}

// submission is one caller's changes, which stay together.
type submission struct {
	ctx     context.Context
	changes []r53types.Change
	outcome chan error
}

// batchLength returns how many of the waiting submissions, at least one, go in the next request.
// Route 53 refuses two changes to one record set in a batch.
func batchLength(waiting []*submission) int {
	var size batchSize
	changed := map[recordKey]bool{}
	for i, s := range waiting {
		keys := each(s.changes, func(c r53types.Change) recordKey { return keyOfSet("", value(c.ResourceRecordSet)) })
		size = size.plus(s.changes)
		if i > 0 && (!size.fits() || slices.ContainsFunc(keys, func(key recordKey) bool { return changed[key] })) {
			return i
		}
		for _, key := range keys {
			changed[key] = true
		}
	}
	return len(waiting)
}

// changeQueue sends one zone's changes a request at a time. A lone change goes at once, and those
// that arrive meanwhile go together in the next request.
type changeQueue struct {
	client *client
	zoneID string

	mu      sync.Mutex
	waiting []*submission
	sending bool
}

func changeRecordSets(ctx context.Context, c *client, zoneID string, action r53types.ChangeAction, sets ...r53types.ResourceRecordSet) error {
	s := &submission{ctx: ctx, outcome: make(chan error, 1), changes: each(sets, func(set r53types.ResourceRecordSet) r53types.Change {
		return r53types.Change{Action: action, ResourceRecordSet: &set}
	})}
	queue, _ := c.changeQueues.LoadOrStore(zoneID, &changeQueue{client: c, zoneID: zoneID})
	queue.(*changeQueue).add(s)
	select {
	case err := <-s.outcome:
		return err
	case <-ctx.Done():
		return classifyUnsent(ctx.Err())
	}
}

func (q *changeQueue) add(s *submission) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, s)
	if !q.sending {
		q.sending = true
		go func() {
			for batch := q.next(); len(batch) > 0; batch = q.next() {
				q.settle(batch)
			}
		}()
	}
}

// next takes a batch off the queue. An empty one ends the sender's turn.
func (q *changeQueue) next() []*submission {
	q.mu.Lock()
	defer q.mu.Unlock()
	n := batchLength(q.waiting)
	batch := slices.Clone(q.waiting[:n])
	q.waiting, q.sending = slices.Delete(q.waiting, 0, n), n > 0
	return batch
}

// settle gives each submission its outcome.
func (q *changeQueue) settle(batch []*submission) {
	if batch = q.dismissLapsed(batch); len(batch) == 0 {
		return
	}
	sent, err := q.send(batch)
	switch {
	case !sent && slices.ContainsFunc(batch, func(s *submission) bool { return q.lapse(s) != nil }):
		q.settle(batch)
	case err != nil && len(batch) > 1 && isRefusal(err) && !hasCode(err, zoneNotFound):
		// A refused batch changed nothing. Halving it finds the culprit, and lets the rest land.
		q.settle(batch[:len(batch)/2])
		q.settle(batch[len(batch)/2:])
	default:
		for _, s := range batch {
			s.outcome <- ownCopy(err)
		}
	}
}

// ownCopy lets each caller reword its error without racing the others.
func ownCopy(err error) error {
	if err == nil {
		return nil
	}
	return new(*executors.AsError(err))
}

// lapse returns why the submission may no longer be sent, or nil.
func (q *changeQueue) lapse(s *submission) error {
	if err := s.ctx.Err(); err != nil {
		return classifyUnsent(err)
	}
	if mayAct := q.client.config.MayAct; mayAct != nil {
		if err := mayAct(s.ctx); err != nil {
			return &executors.Error{Class: executors.Busy, Message: err.Error(), Cause: err}
		}
	}
	return nil
}

func (q *changeQueue) dismissLapsed(batch []*submission) []*submission {
	return where(batch, func(s *submission) bool {
		err := q.lapse(s)
		if err != nil {
			s.outcome <- err
		}
		return err == nil
	})
}

// send makes one request, under the first caller's lease and trace, for as long as any caller
// waits. The wait for budget can be long, so every caller is checked again after it.
func (q *changeQueue) send(batch []*submission) (sent bool, err error) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(batch[0].ctx))
	defer cancel()
	var changes []r53types.Change
	var gone atomic.Int32
	for _, s := range batch {
		changes = append(changes, s.changes...)
		defer context.AfterFunc(s.ctx, func() {
			if int(gone.Add(1)) == len(batch) {
				cancel()
			}
		})()
	}
	ctx = withLastCheck(ctx, func() error {
		if sent = !slices.ContainsFunc(batch, func(s *submission) bool { return q.lapse(s) != nil }); !sent {
			return busyf("a change in the batch was withdrawn")
		}
		return nil
	})
	_, err = q.client.route53.ChangeResourceRecordSets(ctx, &route53.ChangeResourceRecordSetsInput{
		HostedZoneId: &q.zoneID, ChangeBatch: &r53types.ChangeBatch{Changes: changes},
	})
	return sent, err
}
