package cli

import (
	"github.com/spf13/cobra"

	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/migrate"
	"github.com/kedge/kedge/internal/migrate/cluster"
	"github.com/kedge/kedge/internal/object"
)

func importCrossplaneCommand() *cobra.Command {
	var (
		in                  importer
		files               input
		kubeconfig, context string
	)
	cmd := &cobra.Command{
		Use:   "crossplane [FILE...]",
		Short: "Write manifests for what a Crossplane cluster manages",
		Long: "Write manifests for what a Crossplane cluster manages, from the output of `kubectl get -o yaml` or\n" +
			"from the cluster itself, which is only read. The manifests only observe, and claims and composites keep\n" +
			"their resources. Secrets go straight into the server's store, and what cannot be converted is listed on\n" +
			"standard error.",
		Example: "  kedge import crossplane --from-kubeconfig ~/.kube/config >platform.yaml\n  kedge import crossplane export.yaml >platform.yaml",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			files.paths = append(files.paths, args...)
			var objects []*object.Object
			switch {
			case files.given() == (kubeconfig != ""):
				return usageError(cmd, "name either the exported files or --from-kubeconfig")
			case files.given():
				var documents []manifest.Document
				documents, err = files.load(cmd, nil)
				for _, document := range documents {
					objects = append(objects, document.Object)
				}
			default:
				objects, err = cluster.Export(cmd.Context(), kubeconfig, context, func(note string) { printLine(cmd.ErrOrStderr(), "%s", note) })
			}
			if err != nil {
				return err
			}
			in.start(cmd)
			return in.deliver(migrate.Crossplane(objects, in.Options))
		},
	}
	in.addFlags(cmd)
	in.addDryRunFlag(cmd)
	files.addFlag(cmd)
	cmd.Flags().StringVar(&kubeconfig, "from-kubeconfig", "", "read the cluster that this `file` leads to")
	cmd.Flags().StringVar(&context, "context", "", "`name` of a context in that file (default: its current one)")
	return cmd
}
