package cli

import (
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/executors/terraform"
	"github.com/kedge/kedge/internal/defaults"
	"github.com/kedge/kedge/services"
)

// serveFlags are the flags that need work to become a services.Config.
type serveFlags struct {
	roles, clouds                                       []string
	keyFile, backupTo, logLevel, logFormat, pprofListen string
	workspaces                                          workspaceFlags
}

func serveCommand() *cobra.Command {
	var (
		config services.Config
		given  serveFlags
	)
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the control plane",
		Long: "Run every role on an embedded NATS server, or some roles on an external one.\n" +
			"Once ready, it writes kubeconfig and nats-context.json into the data folder.\n" +
			"SIGTERM lets calls in flight finish, and the next start goes on from there.",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := given.complete(cmd, &config); err != nil {
				return err
			}
			go conserveMemory(cmd.Context())
			if err := serveProfiles(cmd.Context(), given.pprofListen); err != nil {
				return err
			}
			server, err := services.Start(cmd.Context(), config)
			if err != nil {
				return err
			}
			config.Log.Info("ready", "roles", given.roles, "api", server.APIURL, "console", server.ConsoleURL, "metrics", server.MetricsURL, "nats", server.NATS.URL, "data", config.DataDir,
				"installation-id", server.InstallationID, "version", config.Version)
			defer config.Log.Info("stopped")
			return server.Wait()
		},
	}
	var roles, clouds []string
	for _, role := range services.AllRoles() {
		roles = append(roles, string(role))
	}
	for _, provider := range providers() {
		clouds = append(clouds, provider.Name)
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&given.roles, "roles", roles, "the `services` to run")
	flags.StringSliceVar(&given.clouds, "clouds", clouds, "the `clouds` that the executor and the watcher serve")
	addStoreFlags(cmd, &config, &given.keyFile)
	flags.StringVar(&config.NATSListen, "nats-listen", defaults.NATSListen, "`address` of the embedded NATS server; port 0 picks one")
	flags.StringVar(&config.Listen, "listen", defaults.Listen, "`address` of the HTTPS API; port 0 picks one")
	flags.StringVar(&config.ConsoleListen, "console-listen", defaults.ConsoleListen, "`address` of the web console, or off; port 0 picks one, as does the default if it is taken")
	flags.StringVar(&config.MetricsListen, "metrics-listen", "", "`address` for /metrics, /healthz and /readyz, which the API serves too; port 0 picks one (default off)")
	flags.StringSliceVar(&config.TLSNames, "tls-names", nil, "more host `names` for the certificate of the API and the console")
	flags.IntVar(&config.CallerRate, "caller-rate", defaults.CallerRate, "how many requests or published messages a second each caller may send; a minute's worth can be saved up")
	flags.StringVar(&given.backupTo, "backup-to", "", "a `folder`, or s3://BUCKET/PREFIX, for intake to keep backups in (default none)")
	flags.DurationVar(&config.Backups.Interval, "backup-interval", defaults.BackupInterval, "how often it takes one")
	flags.IntVar(&config.Backups.Keep, "backup-keep", defaults.BackupsKept, "how many it keeps")
	flags.StringVar(&config.InstallationID, "installation-id", "", "`id` that names and ownership tags derive from (default the store's, or a random one)")
	flags.DurationVar(&config.SweepInterval, "sweep-interval", defaults.SweepInterval, "how often every resource is checked without a healthy audit feed")
	flags.DurationVar(&config.HealthySweepInterval, "healthy-sweep-interval", defaults.HealthySweepInterval, "how often with one")
	flags.DurationVar(&config.FeedPatience, "feed-patience", defaults.FeedPatience, "how late an audit event may be before its feed is distrusted")
	flags.StringSliceVar(&config.RateLimits, "rate-limit", nil, "a cloud's limit where it is not the documented one, as `SERVICE[/OPERATION]=PER_SECOND[:BURST]`")
	flags.IntVar(&config.Workers, "workers", defaults.Workers, "how many resources each executor works on at once")
	flags.Float64Var(&config.BudgetShare, "budget-share", defaults.BudgetShare, "`fraction` of each cloud rate limit that kedge may use")
	flags.BoolVar(&config.ObserveOnly, "observe-only", false, "show what would change in the cloud, and change nothing")
	flags.IntVar(&config.BrakeThreshold, "brake-threshold", defaults.BrakeThreshold, "how many resources may be deleted or re-created within --brake-window before an operator must release more; 0 turns the brake off")
	flags.DurationVar(&config.BrakeWindow, "brake-window", defaults.BrakeWindow, "how long each of them counts")
	flags.StringArrayVar(&config.FunctionCommands, "function-command", nil, "a local program that serves a composition function, as `NAME=COMMAND`; repeat it, or give one to a line")
	addTerraformProvidersFlag(cmd)
	flags.StringVar(&config.PackagesDir, "packages", "", "`folder` of .xpkg files that Configurations may name (default none)")
	flags.StringSliceVar(&config.GitLocalRoots, "git-local-root", nil, "`folders` under which Applications may name local Git repositories (default none)")
	flags.DurationVar(&config.GitPollInterval, "git-poll-interval", defaults.GitPollInterval, "how often each Application's repository is checked for a new commit")
	given.workspaces.add(flags)
	flags.StringVar(&given.logLevel, "log-level", "info", "debug, info, warn or error")
	flags.StringVar(&given.logFormat, "log-format", "text", "text or json")
	flags.StringVar(&given.pprofListen, "pprof-listen", "", "loopback `address` for Go's profiles, which need no credential (default off)")
	return cmd
}

func (f serveFlags) complete(cmd *cobra.Command, config *services.Config) (err error) {
	config.Version, config.NoBrake = version(), config.BrakeThreshold == 0
	if len(f.roles) == 0 || config.SweepInterval == 0 || config.BudgetShare == 0 || config.Backups.Interval == 0 || config.Backups.Keep == 0 {
		return usageError(cmd, "--roles cannot be empty, and --sweep-interval, --budget-share, --backup-interval and --backup-keep cannot be 0")
	}
	if err := setStore(cmd, config, f.keyFile); err != nil {
		return err
	}
	if f.backupTo != "" {
		if err := setPlace(cmd.Context(), &config.Backups, f.backupTo); err != nil {
			return fmt.Errorf("--backup-to: %w", err)
		}
	}
	for _, role := range f.roles {
		config.Roles = append(config.Roles, services.Role(role))
	}
	known := providers()
	host := terraform.NewHost(terraform.Options{Dir: terraformProvidersDir(cmd), CacheDir: filepath.Join(config.DataDir, "terraform-schemas")})
	if err := f.workspaces.configure(cmd, known); err != nil {
		return err
	}
	for _, cloud := range slices.Compact(slices.Sorted(slices.Values(f.clouds))) {
		at := slices.IndexFunc(known, func(provider executors.Provider) bool { return provider.Name == cloud })
		if at < 0 {
			return usageError(cmd, "there is no cloud %q; this kedge has %s", cloud, cmd.Flag("clouds").DefValue)
		}
		config.Providers = append(config.Providers, host.Extend(known[at]))
	}
	if config.Log, err = f.logger(cmd); err != nil || !slices.Contains(f.clouds, "terraform") && cmd.Flag("clouds").Changed {
		return err
	}
	others, err := host.Others(cmd.Context())
	if config.Providers = append(config.Providers, others...); err != nil {
		config.Log.Error("not every Terraform provider can be used", "error", err)
	}
	return nil
}

func (f serveFlags) logger(cmd *cobra.Command) (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(f.logLevel)) != nil {
		return nil, usageError(cmd, "there is no log level %q", f.logLevel)
	}
	options := &slog.HandlerOptions{Level: level}
	switch f.logFormat {
	case "text":
		return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), options)), nil
	}
	return nil, usageError(cmd, "there is no log format %q", f.logFormat)
}
