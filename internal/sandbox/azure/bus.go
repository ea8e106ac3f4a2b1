package azure

import (
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/Azure/go-amqp"
	"golang.org/x/net/websocket"

	"github.com/kedge/kedge/internal/sandbox/meter"
)

const (
	busPath = "/$servicebus/websocket"
	// queueTick is how often a link looks for messages. The clock may be a test's, so it cannot set a timer.
	queueTick = 20 * time.Millisecond
	heartbeat = 15 * time.Second
	// window is more transfers than a session ever makes.
	window = 1 << 30
)

// connection is as much of Service Bus as a client needs to receive from the audit queue.
type connection struct {
	server *Server
	socket *websocket.Conn

	mu sync.Mutex
	// actor is set once a token has been put. Sessions and links take the numbers that the client gave its own.
	actor    string
	sessions map[uint16]*session
}

type session struct {
	channel        uint16
	received, sent uint32
	links          map[uint32]*link
	// locks are those of the unsettled deliveries, by delivery id.
	locks map[uint32]string
}

type link struct {
	handle  uint32
	address string
	// sends is true of a link on which the client receives. It may do so until delivered reaches limit.
	sends, drain     bool
	delivered, limit uint32
}

func (s *Server) serveBus(w http.ResponseWriter, r *http.Request) {
	websocket.Server{Handler: func(socket *websocket.Conn) {
		socket.PayloadType = websocket.BinaryFrame
		c, over := &connection{server: s, socket: socket, sessions: map[uint16]*session{}}, make(chan struct{})
		defer close(over)
		go c.pump(over)
		for alive := c.greet(); alive; {
			f, err := readFrame(socket)
			alive = err == nil && c.handle(f)
		}
	}}.ServeHTTP(w, r)
}

// greet takes the anonymous SASL exchange. The token comes later, on the $cbs link.
func (c *connection) greet() bool {
	echo := func(header string) bool {
		got := make([]byte, len(header))
		_, _ = io.ReadFull(c.socket, got)
		c.write([]byte(header))
		return string(got) == header
	}
	if !echo(saslHeader) {
		return false
	}
	c.write(framed(true, 0, described(saslMechanisms, amqpSymbol("ANONYMOUS"))))
	if f, err := readFrame(c.socket); err != nil || f.descriptor != saslInit {
		return false
	}
	c.write(framed(true, 0, described(saslOutcome, encoded{0x50, 0})))
	return echo(amqpHeader)
}

// write leaves a broken connection for the next read to find.
func (c *connection) write(data []byte) { _, _ = c.socket.Write(data) }

func (c *connection) send(channel uint16, descriptor byte, fields ...encoded) {
	c.write(framed(false, channel, described(descriptor, fields...)))
}

func (c *connection) handle(f frame) (alive bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch s := c.sessions[f.channel]; {
	case f.descriptor == 0:
	case f.descriptor == amqpOpen:
		c.send(0, amqpOpen, amqpString(FeedNamespace), null, amqpUint(maxFrame))
	case f.descriptor == amqpBegin:
		c.sessions[f.channel] = &session{channel: f.channel, received: f.field(1).number(), links: map[uint32]*link{}, locks: map[uint32]string{}}
		c.send(f.channel, amqpBegin, amqpUshort(f.channel), amqpUint(0), amqpUint(window), amqpUint(window))
	case f.descriptor == amqpClose, s == nil:
		c.send(0, amqpClose)
		return false
	case f.descriptor == amqpEnd:
		clear(s.links)
		delete(c.sessions, f.channel)
		c.send(f.channel, amqpEnd)
	case f.descriptor == amqpAttach:
		c.attach(s, f)
	case f.descriptor == amqpDetach && s.links[f.field(0).number()] != nil:
		delete(s.links, f.field(0).number())
		c.send(f.channel, amqpDetach, f.field(0), yes)
	case f.descriptor == amqpFlow:
		if l := s.links[f.field(4).number()]; l != nil && l.sends && !f.field(4).isNull() {
			l.limit, l.drain = f.field(5).number()+f.field(6).number(), f.field(8).isTrue()
		}
	case f.descriptor == amqpTransfer:
		return c.respond(s, f)
	case f.descriptor == amqpDisposition && f.field(0).isTrue():
		c.dispose(s, f)
	}
	return true
}

func (c *connection) attach(s *session, f frame) {
	name, handle, source, target := f.field(0), f.field(1), f.field(5), f.field(6)
	l, role := &link{handle: handle.number(), sends: f.field(2).isTrue(), address: target.composite().field(0).text()}, yes
	if l.sends {
		l.address, role = source.composite().field(0).text(), no
	}
	var refusal encoded
	switch {
	case l.address == "$cbs":
	case c.actor == "":
		refusal = amqpFault("amqp:unauthorized-access", "Unauthorized access. 'Listen' claim(s) are required to perform this operation.")
	case l.address != FeedQueue+"/$management" && (l.address != FeedQueue || !l.sends):
		refusal = amqpFault("amqp:not-found", "The messaging entity '"+l.address+"' could not be found.")
	}
	if refusal != nil {
		c.send(s.channel, amqpAttach, name, handle, role)
		c.send(s.channel, amqpDetach, handle, yes, refusal)
		return
	}
	s.links[l.handle] = l
	c.send(s.channel, amqpAttach, name, handle, role, f.field(3), f.field(4), source, target, null, null, amqpUint(0))
	if !l.sends {
		c.flow(s, l, window)
	}
}

func (c *connection) flow(s *session, l *link, credit uint32) {
	drain := no
	if l.drain {
		drain = yes
	}
	c.send(s.channel, amqpFlow, amqpUint(s.received), amqpUint(window), amqpUint(s.sent), amqpUint(window),
		amqpUint(l.handle), amqpUint(l.delivered), amqpUint(credit), null, drain)
}

// transfer sends a message, which is settled at once if it has no lock.
func (c *connection) transfer(s *session, l *link, m *amqp.Message, lock string) {
	settled := yes
	if lock != "" {
		settled, s.locks[s.sent] = no, lock
	}
	payload, _ := m.MarshalBinary()
	head := described(amqpTransfer, amqpUint(l.handle), amqpUint(s.sent), amqpBinary([]byte(lock+strings.Repeat("-", lockSize-len(lock)))), amqpUint(0), settled)
	s.sent, l.delivered = s.sent+1, l.delivered+1
	c.write(framed(false, s.channel, append(head, payload...)))
}

// respond answers a request to $cbs or $management, on the session's other link.
func (c *connection) respond(s *session, f frame) (alive bool) {
	s.received++
	var request amqp.Message
	if request.UnmarshalBinary(f.payload) != nil || request.Properties == nil {
		return false
	}
	c.send(s.channel, amqpDisposition, yes, f.field(1), null, yes, described(amqpAccepted))
	response, status := &amqp.Message{Properties: &amqp.MessageProperties{CorrelationID: request.Properties.MessageID}}, http.StatusBadRequest
	switch request.ApplicationProperties["operation"] {
	case "put-token":
		token, _ := request.Value.(string)
		status = http.StatusUnauthorized
		if actor, valid := strings.CutPrefix(token, tokenPrefix); valid {
			c.actor, status = actor, http.StatusAccepted
		}
	case "com.microsoft:peek-message":
		first := meter.Pass(c.server.Meter, c.call("Peek"), true, func() *[]message { return new(c.server.peek()) })
		if first == nil {
			return false
		}
		status = http.StatusNoContent
		for _, m := range *first {
			content, _ := m.onTheWire().MarshalBinary()
			status, response.Value = http.StatusOK, map[string]any{"messages": []any{map[string]any{"message": content}}}
		}
	case "com.microsoft:update-disposition":
		// A lock here is good only on the link that it came by.
		status = http.StatusGone
	}
	response.ApplicationProperties = map[string]any{"status-code": int32(status), "status-description": http.StatusText(status)}
	for _, l := range s.links {
		if l.sends {
			c.transfer(s, l, response, "")
		}
	}
	return true
}

func (c *connection) call(operation string) meter.Call {
	return meter.Call{Service: "servicebus", Operation: operation, AccessKey: c.actor}
}

// dispose completes the messages that the client accepts, and offers the others again.
func (c *connection) dispose(s *session, f frame) {
	first, state := f.field(1).number(), f.field(4)
	for id, lock := range s.locks {
		if id < first || id > max(first, f.field(2).number()) {
			continue
		}
		delete(s.locks, id)
		call := c.call("Settle")
		go func() {
			held := meter.Pass(c.server.Meter, call, true, func() *bool { return new(c.server.unlock(lock, state.composite().descriptor == amqpAccepted)) })
			switch {
			case held == nil:
				_ = c.socket.Close()
			case *held:
				c.settle(s, id, state)
			default:
				c.settle(s, id, described(amqpRejected, amqpFault("com.microsoft:message-lock-lost", "The lock supplied is invalid.")))
			}
		}()
	}
}

func (c *connection) settle(s *session, id uint32, outcome encoded) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sessions[s.channel] == s {
		c.send(s.channel, amqpDisposition, no, amqpUint(id), null, yes, outcome)
	}
}

// pump sends what the client does not ask for frame by frame: messages and heartbeats.
func (c *connection) pump(over <-chan struct{}) {
	defer c.socket.Close()
	ticks, beats := time.Tick(queueTick), time.Tick(heartbeat)
	for {
		select {
		case <-ticks:
			if !c.deliver() {
				return
			}
		case <-beats:
			c.write(framed(false, 0, nil))
		case <-over:
			return
		case <-c.server.Closed():
			return
		}
	}
}

// deliver gives each link of the queue a batch, as far as its credit goes. A batch counts as one call.
func (c *connection) deliver() (alive bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range c.sessions {
		for _, l := range s.links {
			if credit := int(int32(l.limit - l.delivered)); l.address == FeedQueue && credit > 0 && len(c.server.peek()) > 0 {
				batch := meter.Pass(c.server.Meter, c.call("Receive"), true, func() *[]message { return new(c.server.lock(credit)) })
				if batch == nil {
					return false
				}
				for _, m := range *batch {
					c.transfer(s, l, m.onTheWire(), m.lock)
				}
			}
			if l.drain {
				l.delivered = l.limit
				c.flow(s, l, 0)
				l.drain = false
			}
		}
	}
	return true
}

func (m message) onTheWire() *amqp.Message {
	return &amqp.Message{Data: [][]byte{m.body}, Annotations: amqp.Annotations{"x-opt-sequence-number": int64(m.sequence)}}
}
