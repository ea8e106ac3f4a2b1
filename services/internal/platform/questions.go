package platform

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

// A question is a plain NATS request to any one replica, for work that stores nothing. Each part of
// the answer is a request in turn, which keeps the two in step and ends the work if the asker goes.
const (
	questionPrefix = "kedge.question."
	questionPulse  = time.Second
	answerPatience = 30 * time.Second
)

// ErrUnanswered says that no replica takes such questions, or that the one which did fell silent.
var ErrUnanswered = errors.New("no executor answers; see `kedge status`")

// answerPart is only a pulse if it is empty.
type answerPart struct {
	Value json.RawMessage `json:"value,omitempty"`
	Last  bool            `json:"last,omitempty"`
	Error string          `json:"error,omitempty"`
}

// Topic is a sort of question, with the type of each part of its answer.
type Topic[Question, Part any] string

// Answer takes the topic's questions until ctx ends. The error of a handler reaches the asker as text.
func (t Topic[Question, Part]) Answer(ctx context.Context, p *Platform, handle func(ctx context.Context, question Question, tell func(Part) error) error) error {
	subject := questionPrefix + string(t)
	subscription, err := p.js.Conn().QueueSubscribe(subject, "answerers", func(request *nats.Msg) {
		var question Question
		if plain, err := p.key.Open(subject, request.Data); errors.Join(err, json.Unmarshal(plain, &question)) != nil {
			return
		}
		go p.answer(ctx, request.Reply, func(ctx context.Context, send func(answerPart) error) error {
			return handle(ctx, question, func(part Part) error {
				value, err := json.Marshal(part)
				if err != nil {
					return err
				}
				return send(answerPart{Value: value})
			})
		})
	})
	if err == nil {
		context.AfterFunc(ctx, func() { _ = subscription.Unsubscribe() })
	}
	return err
}

func (p *Platform) answer(ctx context.Context, inbox string, work func(context.Context, func(answerPart) error) error) {
	ctx, cancel := context.WithCancel(ctx)
	var pulse sync.WaitGroup
	defer pulse.Wait()
	defer cancel()
	send := func(part answerPart) error {
		encoded, err := json.Marshal(part)
		if err != nil {
			return err
		}
		waiting, done := context.WithTimeout(ctx, answerPatience)
		defer done()
		_, err = p.js.Conn().RequestWithContext(waiting, inbox, p.key.Seal(inbox, encoded))
		return err
	}
	pulse.Go(func() {
		defer cancel()
		for ticks := time.Tick(questionPulse); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
				if send(answerPart{}) != nil {
					return
				}
			}
		}
	})
	last := answerPart{Last: true}
	defer func() {
		if panicked := recover(); panicked != nil {
			last.Error = fmt.Sprint("panic: ", panicked)
		}
		_ = send(last) // the asker takes silence for a failure
	}()
	if err := work(ctx, send); err != nil {
		last.Error = err.Error()
	}
}

// Ask hands on each part of the answer as it comes. A pulse is the zero Part.
func (t Topic[Question, Part]) Ask(ctx context.Context, p *Platform, question Question, hear func(Part) error) error {
	encoded, err := json.Marshal(question)
	if err != nil {
		return err
	}
	conn, subject := p.js.Conn(), questionPrefix+string(t)
	inbox, err := conn.SubscribeSync(conn.NewInbox())
	if err != nil {
		return err
	}
	defer func() { _ = inbox.Unsubscribe() }()
	if err := conn.PublishRequest(subject, inbox.Subject, p.key.Seal(subject, encoded)); err != nil {
		return err
	}
	for {
		part, err := p.nextPart(ctx, inbox)
		switch {
		case err != nil:
			return err
		case part.Error != "":
			return errors.New(part.Error)
		case part.Last:
			return nil
		}
		var value Part
		if part.Value != nil {
			err = json.Unmarshal(part.Value, &value)
		}
		if err == nil {
			err = hear(value)
		}
		if err != nil {
			return err
		}
	}
}

func (p *Platform) nextPart(ctx context.Context, inbox *nats.Subscription) (part answerPart, err error) {
	waiting, cancel := context.WithTimeout(ctx, answerPatience)
	defer cancel()
	message, err := inbox.NextMsgWithContext(waiting)
	switch {
	case ctx.Err() != nil:
		return part, ctx.Err()
	case err != nil:
		return part, ErrUnanswered
	}
	plain, err := p.key.Open(inbox.Subject, message.Data)
	if err != nil {
		return part, err
	}
	return part, errors.Join(message.Respond(nil), json.Unmarshal(plain, &part))
}
