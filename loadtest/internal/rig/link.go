package rig

import (
	"net"
	"sync"
)

// Gate holds back what crosses some links. Nothing is dropped: as with TCP over a network that
// heals, what was sent meanwhile arrives late, unless either end has given up the connection.
type Gate struct{ requests, replies sync.RWMutex }

// Cut holds back both directions until heal is called.
func (g *Gate) Cut() (heal func()) {
	g.requests.Lock()
	healReplies := g.CutReplies()
	return func() {
		g.requests.Unlock()
		healReplies()
	}
}

// CutReplies lets the side that dialled be heard, but not answered, until heal is called.
func (g *Gate) CutReplies() (heal func()) {
	g.replies.Lock()
	return g.replies.Unlock
}

// link is a TCP proxy on loopback.
type link struct {
	net.Listener
	target string
	gates  []*Gate
}

func openLink(target string, gates ...*Gate) (*link, error) {
	listener, err := net.Listen("tcp", anyPort)
	if err != nil {
		return nil, err
	}
	l := &link{Listener: listener, target: target, gates: gates}
	go func() {
		for {
			caller, err := l.Accept()
			if err != nil {
				return
			}
			go l.join(caller)
		}
	}()
	return l, nil
}

func (l *link) join(caller net.Conn) {
	callee, err := net.Dial("tcp", l.target)
	if err != nil {
		_ = caller.Close()
		return
	}
	go l.carry(caller, callee, func(g *Gate) *sync.RWMutex { return &g.requests })
	l.carry(callee, caller, func(g *Gate) *sync.RWMutex { return &g.replies })
}

func (l *link) carry(from, to net.Conn, direction func(*Gate) *sync.RWMutex) {
	defer to.Close()
	buffer := make([]byte, 32<<10)
	for {
		n, readErr := from.Read(buffer)
		for _, gate := range l.gates {
			direction(gate).RLock()
			direction(gate).RUnlock() //nolint:staticcheck // passing through the lock is the wait
		}
		if _, err := to.Write(buffer[:n]); err != nil || readErr != nil {
			return
		}
	}
}
