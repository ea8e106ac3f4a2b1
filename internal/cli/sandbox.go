package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/kedge/kedge/loadtest/sandbox"
)

func sandboxCommand() *cobra.Command {
	var (
		options sandbox.Options
		port    uint16
	)
	cmd := &cobra.Command{
		Use:   "sandbox",
		Short: "Serve an in-memory AWS account to try kedge on",
		Long: "Serve an in-memory AWS account on loopback until interrupted, and print the environment\n" +
			"that points kedge, or any AWS SDK, at it.",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if min(options.EventLoss, options.EventRepeats) < 0 || max(options.EventLoss, options.EventRepeats) > 1 {
				return usageError(cmd, "--event-loss and --event-repeats are chances, from 0 to 1")
			}
			// It takes any credentials, so it has no flag for another address.
			listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
			if err != nil {
				return fmt.Errorf("%w; choose another --port, or 0 for any free one", err)
			}
			endpoint := "http://" + listener.Addr().String()
			fmt.Fprintf(cmd.OutOrStdout(), sandboxBanner, endpoint, sandbox.AuditQueueURL(endpoint))
			return serveSandbox(cmd.Context(), listener, sandbox.New(options))
		},
	}
	flags := cmd.Flags()
	flags.Uint16Var(&port, "port", 0, "`port` on 127.0.0.1 (default any free one)")
	flags.DurationVar(&options.Latency, "latency", 30*time.Millisecond, "delay of every call")
	flags.DurationVar(&options.ProvisionTime, "provision-time", 3*time.Second, "how long a database takes to create, change or delete")
	flags.DurationVar(&options.ReadLag, "read-lag", 0, "how long a new EC2 resource is neither found nor listed")
	flags.BoolVar(&options.RateLimits, "rate-limits", false, "throttle calls as AWS does")
	flags.IntVar(&options.PageSize, "page-size", 0, "lower every list's largest page to this")
	flags.DurationVar(&options.EventDelay, "event-delay", 0, "how long an audit event takes to arrive")
	flags.Float64Var(&options.EventLoss, "event-loss", 0, "`chance`, from 0 to 1, that an audit event is lost")
	flags.Float64Var(&options.EventRepeats, "event-repeats", 0, "`chance`, from 0 to 1, that an audit event arrives twice")
	flags.Uint64Var(&options.Seed, "seed", 0, "fixes which audit events are lost or repeated")
	return cmd
}

// sandboxBanner is valid shell.
const sandboxBanner = `# The sandbox cloud is up. Run this in the shell that will run "kedge serve":
export AWS_ENDPOINT_URL=%s
export AWS_ACCESS_KEY_ID=sandbox AWS_SECRET_ACCESS_KEY=sandbox AWS_REGION=us-east-1
export AWS_EC2_METADATA_DISABLED=true
unset AWS_PROFILE AWS_SESSION_TOKEN
# An AuditFeed's spec.sqs.queueUrl: %s
`

func serveSandbox(ctx context.Context, listener net.Listener, cloud *sandbox.Cloud) error {
	defer cloud.Close()
	server := &http.Server{Handler: cloud, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
