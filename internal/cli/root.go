// Package cli is the kedge command: flags and printing, with one file for each command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/executors/aws"
	"github.com/kedge/kedge/executors/azure"
	"github.com/kedge/kedge/executors/gcp"
	"github.com/kedge/kedge/executors/kubernetes"
	"github.com/kedge/kedge/executors/terraform/workspace"
	"github.com/kedge/kedge/internal/terminal"
)

func commands() []*cobra.Command {
	return []*cobra.Command{
		demoCommand(),
		serveCommand(),
		applyCommand(),
		diffCommand(),
		syncCommand(),
		importCommand(),
		rolloutCommand(),
		deleteCommand(),
		getCommand(),
		describeCommand(),
		traceCommand(),
		statusCommand(),
		reconcileCommand(),
		historyCommand(),
		rollbackCommand(),
		explainCommand(),
		newValidateCommand(),
		newRenderCommand(),
		schemaCommand(),
		driftCommand(),
		pendingCommand(),
		holdCommand(),
		brakeCommand(),
		releaseCommand(),
		freshnessCommand(),
		feedCommand(),
		providerCommand(),
		tokenCommand(),
		auditCommand(),
		keyCommand(),
		backupCommand(),
		restoreCommand(),
		resumeCommand(),
		orphansCommand(),
		consoleCommand(),
		doctorCommand(),
		sandboxCommand(),
		versionCommand(),
	}
}

// providers returns the clouds that this binary knows.
func providers() []executors.Provider {
	return []executors.Provider{aws.Provider(), gcp.Provider(), azure.Provider(), kubernetes.Provider(), workspace.Provider(workspace.Options{})}
}

// Streams are a run's standard input, output and error.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Main runs the process's command line and returns its exit status. The first SIGINT or SIGTERM
// asks the command to stop, and a second one ends the process.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	return Run(ctx, os.Args[1:], Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr})
}

// Run runs one command line, given without the program's name, and returns its exit status.
// Without an input stream, the command reads an empty one.
func Run(ctx context.Context, args []string, streams Streams) int {
	if streams.In == nil {
		streams.In = strings.NewReader("")
	}
	root := rootCommand()
	root.SetArgs(append([]string{}, args...)) // for nil, cobra would read os.Args
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.Err)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	printError(streams.Err, err)
	if cmd.Name() == diffCommandName && !errors.Is(err, errDiffers) {
		// As in kubectl, its 1 means that there are differences.
		return 2
	}
	return 1
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "kedge",
		Short: "Keep cloud resources as they were declared",
		Long: "kedge keeps cloud resources as they were declared. It takes Crossplane's manifests\n" +
			"unchanged and needs no Kubernetes.\n\n" +
			"Every flag can also be set in the environment: --data-dir as KEDGE_DATA_DIR.",
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return readEnvironment(cmd) },
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return usageError(cmd, "%v", err) })
	addLocationFlags(root)
	root.AddCommand(commands()...)
	return root
}

// errReported makes a command fail without another word, once it has printed its own reasons.
var errReported = errors.New("failed for the reasons given")

var errDiffers = fmt.Errorf("there are differences, so it %w", errReported)

// usageError says what is wrong with a command line, and where to read more.
func usageError(cmd *cobra.Command, format string, args ...any) error {
	return fmt.Errorf("%s; see `%s --help`", fmt.Sprintf(format, args...), cmd.CommandPath())
}

// printError prints an error, which may have several lines and may quote anyone's text.
func printError(w io.Writer, err error) {
	if errors.Is(err, errReported) {
		return
	}
	prefix := "error: "
	for line := range strings.Lines(strings.TrimSpace(err.Error())) {
		printLine(w, "%s%s", prefix, strings.TrimRight(line, "\n"))
		prefix = ""
	}
}

// printLine prints one line that is safe for a terminal, whoever wrote the arguments.
func printLine(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, terminal.Clean(fmt.Sprintf(format, args...)))
}
