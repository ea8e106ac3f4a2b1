package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/migrate"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/survey"
)

// importer is what the imports of existing resources share: their flags, and what becomes of their result.
type importer struct {
	migrate.Options
	dryRun, mayFindNothing bool

	cmd *cobra.Command
	// server is reached only once it is needed.
	server func() (*remote, error)
}

func (i *importer) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&i.InlineSecrets, "inline-secrets", false, "write a plain field even if its value looks secret")
}

func (i *importer) addPrefixFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&i.Prefix, "prefix", "", "start each object's name with this `word`, to keep two imports apart")
}

func (i *importer) addDryRunFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&i.dryRun, "dry-run", false, "write the manifests, and store no Secret")
}

func (i *importer) start(cmd *cobra.Command) {
	i.cmd, i.server = cmd, sync.OnceValues(func() (*remote, error) { return connect(cmd) })
	i.Describe = (&describer{importer: i, compiled: model.NewCatalog(compiledKinds()...), asked: map[survey.Query]kindOrWhyNot{}}).describe
}

// deliver stores the Secrets, and only then writes the manifests that name them.
func (i *importer) deliver(result *migrate.Result) error {
	ctx, report := i.cmd.Context(), i.cmd.ErrOrStderr()
	text, err := result.YAML()
	if err == nil {
		err = i.checkNames(ctx, result.Manifests)
	}
	if err == nil && !i.dryRun {
		err = i.storeSecrets(ctx, result.Secrets)
	}
	if err != nil {
		return errors.Join(err, errors.New("no manifest was written"))
	}
	if _, err := i.cmd.OutOrStdout().Write(text); err != nil {
		return err
	}
	var resources, fields int
	for n, omission := range result.Omissions {
		if n == 0 {
			printLine(report, "Not converted:")
		}
		if printLine(report, "  %s", omission); omission.Field == "" {
			resources++
		} else {
			fields++
		}
	}
	stored := "stored"
	if i.dryRun {
		stored = "not stored"
	}
	printLine(report, "Manifests written: %d. Secrets %s: %d. Left out: %d whole, %d in part.", len(result.Manifests), stored, len(result.Secrets), resources, fields)
	if len(result.Manifests) == 0 && resources > 0 && !i.mayFindNothing {
		return errors.New("nothing could be converted")
	}
	return nil
}

// checkNames refuses manifests that, once applied, would point stored objects at other resources.
func (i *importer) checkNames(ctx context.Context, manifests []*migrate.Manifest) error {
	server, err := i.server()
	if err != nil {
		return nil //nolint:nilerr // an import that has no Secret needs no server
	}
	names, listed := map[string]string{}, map[schema.GroupKind]bool{}
	for _, m := range manifests {
		kind, name := m.Object.GroupVersionKind().GroupKind(), standsFor(m.Object)
		resource := server.Resources.Kind(kind)
		if resource == nil || name == "" {
			continue
		}
		if !listed[kind] {
			listing, err := server.List(ctx, client.Query{Ref: resource.Ref("", "")})
			if listed[kind] = true; err != nil {
				return err
			}
			for _, item := range listing.Items {
				names[resource.Ref(item.Object.GetNamespace(), item.Object.GetName()).Key()] = cmp.Or(standsFor(item.Object), "something else")
			}
		}
		ref := resource.Ref(m.Object.GetNamespace(), m.Object.GetName())
		if other := names[ref.Key()]; other != "" && other != name {
			return fmt.Errorf("%s would be named %s, which is stored already and stands for %s; %s", m.Source, ref, other, i.clashAdvice())
		}
	}
	return nil
}

// standsFor is empty for an object that names nothing which exists.
func standsFor(o *object.Object) string {
	if imported, _ := object.ImportedOf(o); imported.Format != 0 {
		return "the composite " + imported.UID
	}
	return object.Annotation(o, object.ExternalNameAnnotation)
}

// clashAdvice does not suggest deleting what is stored: a resource, or its only password, would go with it.
func (i *importer) clashAdvice() string {
	if i.cmd.Flags().Lookup("prefix") != nil {
		return "keep the two apart with --prefix"
	}
	return "leave this one out of the export"
}

// storeSecrets stores none unless it can store all, and never replaces a value.
func (i *importer) storeSecrets(ctx context.Context, secrets []*object.Object) error {
	if len(secrets) == 0 {
		return nil
	}
	server, err := i.server()
	if err != nil {
		return fmt.Errorf("%w\nthere are passwords to store, which go to no file; --dry-run goes on without them", err)
	}
	resource := server.Resources.Kind(object.SecretKind)
	var fresh []*object.Object
	var clashes []string
	for _, secret := range secrets {
		stored, err := server.Get(ctx, resource.Ref(secret.GetNamespace(), secret.GetName()))
		switch {
		case err != nil:
			return err
		case stored == nil:
			fresh = append(fresh, secret)
		case !holdsValuesOf(stored, secret):
			clashes = append(clashes, secret.GetNamespace()+"/"+secret.GetName())
		}
	}
	if len(clashes) > 0 {
		return fmt.Errorf("the Secret %s is stored already, with other values; %s", strings.Join(clashes, ", "), i.clashAdvice())
	}
	for _, secret := range fresh {
		ref := resource.Ref(secret.GetNamespace(), secret.GetName())
		if err := server.Create(ctx, ref, secret); err != nil {
			return fmt.Errorf("storing the Secret %s/%s: %w", ref.Namespace, ref.Name, err)
		}
		printLine(i.cmd.ErrOrStderr(), "%s stored in namespace %s", ref, ref.Namespace)
	}
	return nil
}

func holdsValuesOf(stored, secret *object.Object) bool {
	for key, value := range object.Map(secret, "data") {
		if object.Value(stored, "data", key) != value {
			return false
		}
	}
	return true
}
