package model

import (
	"path"
	"strings"

	"github.com/kedge/kedge/internal/argo"
	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/shape"
	"github.com/kedge/kedge/schemas"
)

var gitKinds = []builtin{{
	kind: schemas.Kind{
		Group: argo.Kind.Group, Kind: argo.Kind.Kind, Plural: "applications", ShortNames: []string{"app", "apps"},
		Versions: []string{"v1alpha1"}, Namespaced: true,
	},
	schema: applicationSchema, check: checkApplication,
	columns: []schemas.Column{
		textColumn("SYNC", ".status.sync.status"),
		textColumn("HEALTH", ".status.health.status"),
		textColumn("REVISION", ".status.sync.revision"),
		textColumn("MESSAGE", conditionPath(object.Ready)+".message"),
	},
}}

func unsupportedInApplication(what string) shape.Schema {
	return shape.Refused("kedge does not support " + what + "; remove it")
}

func applicationSchema(string) shape.Schema {
	const elsewhere = "kedge syncs only into itself, and does not support other destinations; remove it"
	info := shape.List(shape.Object(shape.Fields{"name": shape.String, "value": shape.String}))
	return envelope(shape.Fields{
		"spec": shape.Object(shape.Fields{
			"project": shape.Only("default", "kedge does not support AppProjects, so could not keep a project's limits; "+
				"write default, and put the Application in the namespace that it is for"),
			"source":         applicationSourceSchema(),
			"sources":        shape.Refused("kedge does not support several sources; make an Application for each, with spec.source"),
			"sourceHydrator": unsupportedInApplication("the source hydrator"),
			"destination": shape.Object(shape.Fields{
				"server": shape.Only("https://kubernetes.default.svc", elsewhere), "name": shape.Only("in-cluster", elsewhere), "namespace": shape.String,
			}),
			"syncPolicy": shape.Object(shape.Fields{
				"automated":                shape.Object(shape.Fields{"enabled": shape.Boolean, "prune": shape.Boolean, "selfHeal": shape.Boolean, "allowEmpty": shape.Boolean}),
				"syncOptions":              shape.List(shape.String),
				"retry":                    shape.AnyObject,
				"managedNamespaceMetadata": unsupportedInApplication("managedNamespaceMetadata"),
			}),
			"ignoreDifferences":    shape.Refused("kedge does not support ignoreDifferences; leave those fields out of the manifests, and they are not compared"),
			"revisionHistoryLimit": {Type: "integer", Minimum: new(0.0), Maximum: new(100.0)},
			"info":                 info,
		}),
		"operation": shape.Object(shape.Fields{
			"sync":        syncOperationSchema(),
			"initiatedBy": shape.Object(shape.Fields{"username": shape.String, "automated": shape.Boolean}),
			"info":        info,
			"retry":       unsupportedInApplication("retries of a manual sync"),
		}, "sync"),
	})
}

func applicationSourceSchema() shape.Schema {
	kustomize := shape.Fields{
		"namePrefix": shape.String, "nameSuffix": shape.String, "namespace": shape.String,
		"commonLabels": shape.StringMap, "commonAnnotations": shape.StringMap,
		"components": shape.List(shape.Name), "patches": shape.List(shape.AnyObject),
	}
	for _, name := range []string{
		"version", "images", "replicas", "forceCommonLabels", "forceCommonAnnotations", "commonAnnotationsEnvsubst",
		"labelWithoutSelector", "labelIncludeTemplates", "ignoreMissingComponents", "kubeVersion", "apiVersions",
	} {
		kustomize[name] = unsupportedInApplication("the Kustomize option " + name)
	}
	helm := shape.Refused("kedge does not support Helm sources; commit what `helm template` prints")
	return shape.Object(shape.Fields{
		"repoURL": shape.Name, "targetRevision": shape.String, "path": shape.String, "name": shape.String,
		"directory": shape.Object(shape.Fields{
			"recurse": shape.Boolean, "include": shape.String, "exclude": shape.String,
			// Argo CD's own exports have an empty one.
			"jsonnet":                shape.Only(map[string]any{}, "kedge does not support Jsonnet; commit what it prints"),
			"disableExtensionFilter": shape.Only(false, "kedge reads only .yaml, .yml and .json files; remove it"),
		}),
		"kustomize": shape.Object(kustomize),
		"helm":      helm, "chart": helm,
		"plugin": unsupportedInApplication("config management plugins"),
		"ref":    unsupportedInApplication("several sources"),
	}, "repoURL")
}

func syncOperationSchema() shape.Schema {
	strategy := shape.Object(shape.Fields{"force": shape.Only(false, "kedge never deletes an object to make it again; remove it")})
	return shape.Object(shape.Fields{
		"revision": shape.String, "prune": shape.Boolean, "syncOptions": shape.List(shape.String),
		"syncStrategy": shape.Object(shape.Fields{"apply": strategy, "hook": strategy}),
		"dryRun":       shape.Only(false, "kedge does not support a dry run of a sync; status.resources shows what one would change"),
		"resources":    unsupportedInApplication("syncing some objects only"),
		"manifests":    unsupportedInApplication("syncing local manifests"),
		"source":       unsupportedInApplication("syncing from another source"),
		"sources":      unsupportedInApplication("several sources"),
		"revisions":    unsupportedInApplication("several sources"),
	})
}

func checkApplication(o *object.Object, found *findings) {
	if len(found.errors) > 0 {
		return
	}
	app, err := argo.Read(o.Object)
	source, at := app.Spec.Source, specPath.Child("source")
	if err != nil || source.RepoURL == "" {
		found.fail(at, shape.Required)
		return
	}
	if _, err := argo.ParseAddress(source.RepoURL); err != nil {
		found.fail(at.Child("repoURL"), "%v", err)
	}
	if folder := path.Clean(source.Path); path.IsAbs(folder) || strings.HasPrefix(folder+"/", "../") {
		found.fail(at.Child("path"), "must be a folder inside the repository, such as clusters/production")
	}
	if source.Kustomize != nil && source.Directory != (argo.Directory{}) {
		found.fail(at, "has both directory and kustomize; keep one")
	}
	if err := app.Spec.SyncPolicy.SyncOptions.Check(); err != nil {
		found.fail(fieldpath.Of("spec", "syncPolicy", "syncOptions"), "%v", err)
	}
	if app.Operation != nil {
		if err := app.Operation.Sync.SyncOptions.Check(); err != nil {
			found.fail(fieldpath.Of("operation", "sync", "syncOptions"), "%v", err)
		}
	}
	if object.Value(o, "spec", "syncPolicy", "retry") != nil {
		found.warn(fieldpath.Of("spec", "syncPolicy", "retry"), "has no effect: kedge tries an automated sync again at every poll")
	}
}
