// Command kedge-dns adds DNS records to a running kedge. It joins over NATS as the executor and
// the watcher of its own kinds, and keeps them on any server that takes RFC 2136 updates.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/services"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	server, err := join(ctx, os.Args[1:], slog.Default())
	if err == nil {
		err = server.Wait()
	}
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "kedge-dns:", err)
		os.Exit(1)
	}
}

func join(ctx context.Context, args []string, log *slog.Logger) (*services.Server, error) {
	config := services.Config{Roles: []services.Role{services.Executor, services.Watcher}, Providers: []executors.Provider{provider()}, Log: log}
	flags := flag.NewFlagSet("kedge-dns", flag.ExitOnError)
	natsContext := flags.String("nats-context", "", "`file` that says how to reach NATS, such as the nats-context.json that kedge serve writes")
	keyFile := flags.String("key-file", "", "`file` with the store's encryption key")
	flags.StringVar(&config.DataDir, "data-dir", "kedge-dns-data", "`folder` for the watcher's cache")
	flags.DurationVar(&config.SweepInterval, "sweep-interval", time.Minute, "how often each zone is checked")
	flags.BoolVar(&config.ObserveOnly, "observe-only", false, "show what would change, and change nothing")
	flags.Func("rate-limit", "what a server can take, as `dns=PER_SECOND[:BURST]`", func(limit string) error {
		config.RateLimits = append(config.RateLimits, limit)
		return nil
	})
	if err := flags.Parse(args); err != nil || *natsContext == "" || *keyFile == "" {
		return nil, errors.New("give --nats-context and --key-file; `kedge serve` writes both files into its data folder")
	}
	var err error
	if config.Key, err = os.ReadFile(*keyFile); err != nil {
		return nil, fmt.Errorf("--key-file: %w", err)
	}
	if config.NATS, config.NATSCredentials, err = readNATSContext(*natsContext); err != nil {
		return nil, fmt.Errorf("--nats-context: %w", err)
	}
	server, err := services.Start(ctx, config)
	if err == nil {
		log.Info("ready", "nats", server.NATS.URL)
	}
	return server, err
}

// readNATSContext takes the password from a file, since anyone on the machine can read a command line.
func readNATSContext(path string) (address, credentialsFile string, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return "", "", err
	}
	var nats services.NATSContext
	if json.Unmarshal(text, &nats) != nil || nats.URL == "" {
		return "", "", fmt.Errorf("%s is not JSON with a url", path)
	}
	if nats.User == "" && nats.Token == "" {
		return nats.URL, nats.Credentials, nil
	}
	user := url.User(nats.Token)
	if nats.User != "" {
		user = url.UserPassword(nats.User, nats.Password)
	}
	// One URL's credentials serve for all in a list.
	return strings.Replace(nats.URL, "://", "://"+user.String()+"@", 1), nats.Credentials, nil
}
