// Package fair takes turns among tenants, so that one with much work cannot starve the others.
package fair

import "container/list"

// Queue is first in, first out for each tenant, and round robin among them. The zero value is
// empty. It is not safe for concurrent use.
type Queue[T any] struct {
	// turns holds a *line for each tenant that has items.
	turns list.List
	lines map[string]*line
}

type line struct {
	tenant string
	turn   *list.Element
	items  list.List
}

// Ticket stands for an item that is in a queue.
type Ticket struct {
	line *line
	item *list.Element
}

// Empty reports whether nothing waits.
func (q *Queue[T]) Empty() bool { return q.turns.Len() == 0 }

// Push adds an item behind its tenant's others.
func (q *Queue[T]) Push(tenant string, item T) Ticket {
	l := q.lines[tenant]
	if l == nil {
		if q.lines == nil {
			q.lines = map[string]*line{}
		}
		l = &line{tenant: tenant}
		l.turn, q.lines[tenant] = q.turns.PushBack(l), l
	}
	return Ticket{l, l.items.PushBack(item)}
}

// Pop returns the oldest item of the tenant whose turn it is. The queue must not be empty.
func (q *Queue[T]) Pop() T {
	l := q.turns.Front().Value.(*line)
	first := l.items.Front()
	q.turns.MoveToBack(l.turn)
	q.Remove(Ticket{l, first})
	return first.Value.(T)
}

// Remove takes out an item that has not been popped.
func (q *Queue[T]) Remove(ticket Ticket) {
	if ticket.line.items.Remove(ticket.item); ticket.line.items.Len() == 0 {
		q.turns.Remove(ticket.line.turn)
		delete(q.lines, ticket.line.tenant)
	}
}
