package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	formatMetadata      = "kedge.format"
	fingerprintMetadata = "kedge.key"

	// format is the version of every stream's layout and of the values in it.
	format = "1"

	clusterReplicas = 3
	replayBatch     = 512
	replayAttempts  = 3
)

var errReplayCut = fmt.Errorf("the replay of a stream was cut short: %w", nats.ErrTimeout)

// OpenStream opens a stream, making it if need be. An existing one keeps whatever settings its
// operator gave it, and is refused if a newer release wrote it.
func OpenStream(ctx context.Context, js jetstream.JetStream, config jetstream.StreamConfig) (jetstream.Stream, error) {
	stream, err := js.Stream(ctx, config.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		metadata := map[string]string{formatMetadata: format}
		maps.Copy(metadata, config.Metadata)
		config.Metadata = metadata
		if config.Replicas, err = replicasOn(js.Conn()); err == nil {
			stream, err = js.CreateStream(ctx, config)
		}
		if errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
			stream, err = js.Stream(ctx, config.Name)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("open stream %s: %w", config.Name, err)
	}
	return stream, CheckFormat(stream.CachedInfo().Config)
}

// CheckFormat refuses a stream that this release cannot read.
func CheckFormat(config jetstream.StreamConfig) error {
	if stored := config.Metadata[formatMetadata]; stored != format {
		return fmt.Errorf("stream %s is in format %q and this release reads format %q; use the kedge that wrote it", config.Name, stored, format)
	}
	return nil
}

// replicasOn fails between two connections, when a cluster has no name and would pass for one server.
func replicasOn(conn *nats.Conn) (int, error) {
	reconnects := conn.Stats().Reconnects
	switch {
	case conn.ConnectedClusterName() != "":
		return clusterReplicas, nil
	case !conn.IsConnected() || conn.Stats().Reconnects != reconnects:
		return 0, nats.ErrDisconnected
	}
	return 1, nil
}

// Replay visits the messages that a stream holds now, oldest first.
func Replay(ctx context.Context, stream jetstream.Stream, visit func(jetstream.Msg) error) error {
	return ReplayPart(ctx, stream, jetstream.ConsumerConfig{}, visit)
}

// ReplayPart is Replay for the messages that a consumer's start and filter select.
func ReplayPart(ctx context.Context, stream jetstream.Stream, part jetstream.ConsumerConfig, visit func(jetstream.Msg) error) error {
	creating, cancel := Bounded(ctx)
	defer cancel()
	part.AckPolicy, part.MemoryStorage, part.Replicas, part.InactiveThreshold = jetstream.AckNonePolicy, true, 1, time.Minute
	consumer, err := stream.CreateConsumer(creating, part)
	if err != nil {
		return err
	}
	// The server removes an idle consumer anyway, so a failure here loses nothing.
	defer func() {
		ctx, cancel := Bounded(ctx)
		defer cancel()
		_ = stream.DeleteConsumer(ctx, consumer.CachedInfo().Name)
	}()
	var visited uint64
	for remaining := consumer.CachedInfo().NumPending; remaining > 0 && ctx.Err() == nil; {
		batch, err := consumer.FetchNoWait(replayBatch)
		if err != nil {
			return err
		}
		before := visited
		for message := range batch.Messages() {
			metadata, err := message.Metadata()
			if err != nil {
				return err
			}
			if visited++; metadata.Sequence.Consumer != visited {
				return errReplayCut
			}
			if err := visit(message); err != nil {
				return err
			}
			remaining = metadata.NumPending
		}
		if err := batch.Error(); errors.Is(err, nats.ErrNoResponders) && visited == 0 && creating.Err() == nil {
			// On a cluster, word that a consumer was made can outrun the route to it.
			time.Sleep(catchUpPause)
			continue
		} else if err != nil {
			return err
		}
		if visited == before {
			return confirmDrained(ctx, consumer, visited)
		}
	}
	return ctx.Err()
}

// confirmDrained tells messages that expired during a replay from a consumer whose node has gone.
// Either gives an empty batch and no error.
func confirmDrained(ctx context.Context, consumer jetstream.Consumer, visited uint64) error {
	ctx, cancel := Bounded(ctx)
	defer cancel()
	if info, err := consumer.Info(ctx); err != nil || info.NumPending > 0 || info.Delivered.Consumer != visited {
		return errReplayCut
	}
	return nil
}

// IsOurs reports whether OpenStream made the stream.
func IsOurs(config jetstream.StreamConfig) bool { return config.Metadata[formatMetadata] != "" }
