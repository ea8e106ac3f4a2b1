package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/services"
)

// An executor is killed at each of a create's writes in turn, once with the write lost and once with it stored.
func TestSIGKILLAtEachStoreWriteOfACreateLeavesOneVPC(t *testing.T) {
	t.Parallel()
	c, s := newCloud(t, sandbox.Options{}), startServer(t, func(config *services.Config) { config.Roles = []services.Role{services.Intake} })
	bus, key := s.natsContext(), filepath.Join(s.dir, "key")
	busAt := func(address string) string { return "nats://" + bus.User + ":" + bus.Password + "@" + address }
	address := strings.TrimPrefix(bus.URL, "nats://")
	successor := startServer(t, func(config *services.Config) {
		config.Roles, config.NATS, config.Key = []services.Role{services.Executor}, busAt(address), must(os.ReadFile(key))
		config.Providers = impatientAWS(100 * time.Millisecond)
	})
	s.apply(account(c.url))

	var made []string
	// survives reports whether the create was over before its nth write.
	survives := func(nth int, stored bool) bool {
		name := fmt.Sprintf("at-%d-%t", nth, stored)
		successor.stop()
		s.apply(vpc(name, network))
		wire := newTripwire(t, address, nth, ".VPC._."+name, "kedge-owners")
		doomed := kedge(self(), nil, "serve", "--roles", "executor", "--clouds", "aws", "--data-dir", t.TempDir(), "--key-file", key, "--nats", busAt(wire.Addr().String()))
		must(0, doomed.Start())
		kill := func() {
			_ = doomed.Process.Kill()
			_ = doomed.Wait()
		}
		defer kill()
		eventually(t, name+" to be cut short or done", func() error { return equal(len(wire.tripped) > 0 || object.Settled(s.get("vpc/"+name)), true) })
		kill()
		tripped := len(wire.tripped) > 0
		if tripped && stored {
			before := s.storeWrites()
			(<-wire.tripped)()
			eventually(t, "the write to be stored", func() error { return equal(s.storeWrites() > before, true) })
		}

		s.endExecutorLeases()
		successor.start()
		made = append(made, s.externalName("vpc/"+name))
		expect(t, "VPCs after "+name, c.vpcs(), slices.Sorted(slices.Values(made)))
		c.wantCalls("ec2:CreateVpc", len(made))
		return !tripped
	}
	writes := 0
	for !survives(writes+1, false) {
		writes++
		survives(writes, true)
	}
	// The intent, the id, the claim on that id in the record and among the owners, and the status.
	expect(t, "writes of a create", writes, 5)
}

// storeWrites counts all that there have been of objects and their owners.
func (u *user) storeWrites() (count uint64) {
	js := must(jetstream.New(u.nats()))
	for _, name := range []string{"KV_kedge-objects", "KV_kedge-owners"} {
		count += must(js.Stream(u.t.Context(), name)).CachedInfo().State.LastSeq
	}
	return count
}

// endExecutorLeases spares a test the time for which a dead replica's leases are respected.
func (u *user) endExecutorLeases() {
	leases := must(must(jetstream.New(u.nats())).Stream(u.t.Context(), "KV_kedge-leases"))
	for subject := range must(leases.Info(u.t.Context(), jetstream.WithSubjectFilter(">"))).State.Subjects {
		if strings.Contains(subject, "executor") {
			must(0, leases.Purge(u.t.Context(), jetstream.WithPurgeSubject(subject)))
		}
	}
}

// tripwire is a proxy for one NATS client. It stops at the nth write to a subject that has one of the parts.
type tripwire struct {
	net.Listener
	// tripped gives a function that sends that write on.
	tripped chan func()
}

func newTripwire(t *testing.T, target string, nth int, parts ...string) tripwire {
	wire := tripwire{must(net.Listen("tcp", anyPort)), make(chan func(), 1)}
	t.Cleanup(func() { _ = wire.Close() })
	go func() {
		client, err := wire.Accept()
		if err != nil {
			return
		}
		defer client.Close()
		server := must(net.Dial("tcp", target))
		defer server.Close()
		go func() { _, _ = io.Copy(client, server) }()
		for from := bufio.NewReader(client); ; {
			subject, frame, err := readNATSFrame(from)
			if err != nil {
				return
			}
			send := func() { _, _ = server.Write(frame) }
			if strings.HasPrefix(subject, "$KV.") && slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(subject, part) }) {
				if nth--; nth == 0 {
					wire.tripped <- send
					<-t.Context().Done()
					return
				}
			}
			send()
		}
	}()
	return wire
}

// readNATSFrame returns a client's next operation, with its subject if it is a message.
func readNATSFrame(from *bufio.Reader) (subject string, frame []byte, err error) {
	frame, err = from.ReadBytes('\n')
	words := strings.Fields(string(frame))
	if err != nil || words[0] != "PUB" && words[0] != "HPUB" {
		return "", frame, err
	}
	payload := make([]byte, must(strconv.Atoi(words[len(words)-1]))+len("\r\n"))
	_, err = io.ReadFull(from, payload)
	return words[1], append(frame, payload...), err
}
