package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/kedge/kedge/internal/sandbox"
)

func sandboxCommand() *cobra.Command {
	var (
		options sandbox.Options
		port    uint16
		cloud   string
	)
	cmd := &cobra.Command{
		Use:   "sandbox",
		Short: "Serve an in-memory cloud to try kedge on",
		Long: "Serve an in-memory cloud on loopback until interrupted. For AWS, it prints the environment that\n" +
			"points kedge, or any AWS SDK, at it. For GCP and Azure, it prints the manifests that do.",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if min(options.EventLoss, options.EventRepeats) < 0 || max(options.EventLoss, options.EventRepeats) > 1 {
				return usageError(cmd, "--event-loss and --event-repeats are chances, from 0 to 1")
			}
			newREST := map[string]func(sandbox.Options) *sandbox.RESTCloud{"gcp": sandbox.NewGCP, "azure": sandbox.NewAzure}[cloud]
			if newREST == nil && cloud != "aws" {
				return usageError(cmd, "there is no cloud %q; choose aws, gcp or azure", cloud)
			}
			// It takes any credentials, so it has no flag for another address.
			listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
			if err != nil {
				return fmt.Errorf("%w; choose another --port, or 0 for any free one", err)
			}
			endpoint := "http://" + listener.Addr().String()
			if newREST != nil {
				served := newREST(options)
				fmt.Fprintf(cmd.OutOrStdout(), "# The sandbox cloud is up at %s. Give these to \"kedge apply -f\".\n%s", endpoint, served.Manifests(endpoint))
				return serveSandbox(cmd.Context(), listener, served)
			}
			fmt.Fprintf(cmd.OutOrStdout(), sandboxBanner, endpoint, sandbox.AuditQueueURL(endpoint))
			return serveSandbox(cmd.Context(), listener, sandbox.New(options))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&cloud, "cloud", "aws", "aws, gcp or azure")
	flags.Uint16Var(&port, "port", 0, "`port` on 127.0.0.1 (default any free one)")
	flags.DurationVar(&options.Latency, "latency", 30*time.Millisecond, "delay of every call")
	flags.DurationVar(&options.ProvisionTime, "provision-time", 3*time.Second, "how long a database takes to create, change or delete")
	flags.DurationVar(&options.ReadLag, "read-lag", 0, "how long a new EC2 resource is neither found nor listed")
	flags.BoolVar(&options.RateLimits, "rate-limits", false, "throttle calls as the cloud does")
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

type servedCloud interface {
	http.Handler
	Close()
}

func serveSandbox(ctx context.Context, listener net.Listener, cloud servedCloud) error {
	defer cloud.Close()
	server := &http.Server{Handler: cloud, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
