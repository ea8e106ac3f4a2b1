// This program publishes a claim, waits until it is ready, and prints that outcome.
//
//	kedge token nats shop >shop.json
//	go run ./examples/publishers/go shop.json shop claim.yaml
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/kedge/kedge/events"
)

func main() {
	if len(os.Args) != 4 {
		fmt.Fprintln(os.Stderr, "usage: publish CONTEXT NAMESPACE MANIFEST")
		os.Exit(2)
	}
	if err := publish(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func publish(contextFile, namespace, manifestFile string) error {
	manifest, err := os.ReadFile(manifestFile)
	if err != nil {
		return err
	}
	conn, err := connect(contextFile)
	if err != nil {
		return err
	}
	defer conn.Close()
	client, err := events.NewTeamClient(conn, "examples/go", namespace)
	if err != nil {
		return err
	}

	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Minute)
	defer cancel()
	receipt, err := client.Apply(ctx, namespace, manifest)
	if err != nil {
		return err
	}
	outcome, failure := client.Wait(ctx, receipt, events.Ready)
	if outcome.ID == "" {
		return failure
	}
	event, err := outcome.CloudEvent()
	return errors.Join(failure, err, json.NewEncoder(os.Stdout).Encode(event))
}

func connect(contextFile string) (*nats.Conn, error) {
	text, err := os.ReadFile(contextFile)
	if err != nil {
		return nil, err
	}
	var server struct{ URL, User, Password string }
	if json.Unmarshal(text, &server) != nil || server.URL == "" {
		return nil, fmt.Errorf("%s is not what `kedge token nats` prints", contextFile)
	}
	return nats.Connect(server.URL, nats.UserInfo(server.User, server.Password))
}
