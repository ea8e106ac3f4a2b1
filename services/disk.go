package services

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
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

var errMustRestart = errors.New("the disk has room again, but NATS ran out of it and cannot go on; start kedge again")

// diskGuard refuses writes to the embedded server while its disk is nearly full. It diverts their
// subjects inside the server, so publishers and other processes get the same refusal as this one.
type diskGuard struct {
	dir  string
	free func(dir string) (uint64, error)
	log  *slog.Logger
	// overrun says that the disk filled between two checks, and NATS failed a write.
	overrun atomic.Bool
}

// shortage returns nil if there is room, or if the system will not say.
func (g *diskGuard) shortage() error {
	if free, err := g.free(g.dir); err != nil || free >= diskReserve {
		return nil
	}
	return fmt.Errorf("the disk that holds kedge's store is full: under %d MiB is free; nothing is written until there is more", diskReserve>>20)
}

// run guards the server until ctx ends.
func (g *diskGuard) run(ctx context.Context, account *server.Account, conn *nats.Conn) error {
	var refusal atomic.Pointer[[]byte]
	if _, err := conn.Subscribe(refusedPrefix+">", func(write *nats.Msg) {
		if answer := refusal.Load(); answer != nil {
			_ = write.Respond(*answer) // a plain publish asks for no answer
		}
	}); err != nil {
		return err
	}
	ticker := time.NewTicker(diskCheckEvery)
	defer ticker.Stop()
	for refusing, refusingAudit := false, false; ; {
		switch shortage := g.shortage(); {
		case shortage == nil && g.overrun.Load():
			return errMustRestart
		case shortage != nil && !refusing:
			answer, _ := json.Marshal(server.JSPubAckResponse{Error: &server.ApiError{Code: http.StatusInsufficientStorage, Description: shortage.Error()}})
			refusal.Store(&answer)
			for _, subject := range guardedSubjects {
				if err := account.AddMapping(subject, refusedPrefix+subject); err != nil {
					return err
				}
			}
			g.log.Error(shortage.Error(), "folder", g.dir)
			refusing = true
		case shortage == nil && refusing:
			for _, subject := range guardedSubjects {
				account.RemoveMapping(subject)
			}
			g.log.Info("the disk has room again; taking writes")
			refusing = false
		}
		if free, err := g.free(g.dir); refusingAudit != (err == nil && refusing && free < auditReserve) {
			if refusingAudit = !refusingAudit; !refusingAudit {
				account.RemoveMapping(auditSubjects)
			} else if err := account.AddMapping(auditSubjects, refusedPrefix+auditSubjects); err != nil {
				return err
			}
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return nil
		}
	}
}
