package services

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/kedge/kedge/events"
)

const (
	// diskReserve is kept free, since a stream that has once failed a write takes no more until
	// NATS restarts. It leaves room for the writes between two checks, and for compaction.
	diskReserve    = 64 << 20
	diskCheckEvery = 100 * time.Millisecond
	refusedPrefix  = "kedge.refused."
	// The audit log goes on into the reserve, so that Secrets can still be read, and stops only at auditReserve.
	auditSubjects, auditReserve = "kedge.audit.>", 8 << 20
)

// guardedSubjects are all that lead to the disk. With the leases and budgets among them, cloud calls stop too.
var guardedSubjects = []string{"$KV.>", events.AllClaims, events.AllOutcomes}

var (
	errDiskFull    = fmt.Errorf("the disk that holds kedge's store is full: under %d MiB is free; nothing is written until there is more", diskReserve>>20)
	errMustRestart = errors.New("the disk has room again, but NATS ran out of it and cannot go on; start kedge again")
)

// diskGuard refuses writes to the embedded server while its disk is nearly full. It diverts their
// subjects inside the server, so publishers and other processes get the same refusal as this one.
type diskGuard struct {
	dir  string
	free func(dir string) (uint64, error)
	log  *slog.Logger
	// overrun says that the disk filled between two checks, and NATS failed a write.
	overrun atomic.Bool
}

// room takes the disk to be empty if the system will not say.
func (g *diskGuard) room() uint64 {
	free, err := g.free(g.dir)
	if err != nil {
		return math.MaxUint64
	}
	return free
}

// shortage returns nil if there is room.
func (g *diskGuard) shortage() error {
	if g.room() < diskReserve {
		return errDiskFull
	}
	return nil
}

// run guards the server until ctx ends.
func (g *diskGuard) run(ctx context.Context, account *server.Account, conn *nats.Conn) error {
	refusal, _ := json.Marshal(server.JSPubAckResponse{Error: &server.ApiError{Code: http.StatusInsufficientStorage, Description: errDiskFull.Error()}})
	if _, err := conn.Subscribe(refusedPrefix+">", func(write *nats.Msg) {
		_ = write.Respond(refusal) // a plain publish asks for no answer
	}); err != nil {
		return err
	}
	writes, audit := diversion{subjects: guardedSubjects}, diversion{subjects: []string{auditSubjects}}
	for ticks := time.Tick(diskCheckEvery); ; {
		room, wasFull := g.room(), writes.on
		if room >= diskReserve && g.overrun.Load() {
			return errMustRestart
		}
		if err := errors.Join(writes.set(account, room < diskReserve), audit.set(account, room < auditReserve)); err != nil {
			return err
		}
		if writes.on && !wasFull {
			g.log.Error(errDiskFull.Error(), "folder", g.dir)
		} else if wasFull && !writes.on {
			g.log.Info("the disk has room again; taking writes")
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return nil
		}
	}
}

// diversion sends subjects to the refusal while it is on.
type diversion struct {
	subjects []string
	on       bool
}

func (d *diversion) set(account *server.Account, on bool) error {
	if d.on == on {
		return nil
	}
	d.on = on
	for _, subject := range d.subjects {
		if !on {
			account.RemoveMapping(subject)
		} else if err := account.AddMapping(subject, refusedPrefix+subject); err != nil {
			return err
		}
	}
	return nil
}
