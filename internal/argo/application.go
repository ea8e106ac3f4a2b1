// Package argo has the parts of Argo CD's Application that kedge honours, under Argo's names.
package argo

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/jsonvalue"
)

// Kind is the Application's.
var Kind = schema.GroupKind{Group: "argoproj.io", Kind: "Application"}

const (
	// RefreshAnnotation, on an Application, asks for a look at its repository.
	RefreshAnnotation = "argocd.argoproj.io/refresh"
	// WaveAnnotation, OptionsAnnotation and HookAnnotation are on the objects in a repository.
	WaveAnnotation    = "argocd.argoproj.io/sync-wave"
	OptionsAnnotation = "argocd.argoproj.io/sync-options"
	HookAnnotation    = "argocd.argoproj.io/hook"

	resourcesFinalizer = "resources-finalizer.argocd.argoproj.io"
)

// Cascades reports whether a finalizer asks for an Application's objects to be deleted with it.
func Cascades(finalizer string) bool {
	return finalizer == resourcesFinalizer || finalizer == resourcesFinalizer+"/foreground" || finalizer == resourcesFinalizer+"/background"
}

// Application is what its author has declared, and what kedge last said of it.
type Application struct {
	Spec      Spec       `json:"spec"`
	Operation *Operation `json:"operation"`
	Status    Status     `json:"status"`
}

// Spec says what to sync, and when.
type Spec struct {
	Source      Source `json:"source"`
	Destination struct {
		Namespace string `json:"namespace"`
	} `json:"destination"`
	SyncPolicy struct {
		Automated   *Automated `json:"automated"`
		SyncOptions Options    `json:"syncOptions"`
	} `json:"syncPolicy"`
	RevisionHistoryLimit *int64 `json:"revisionHistoryLimit"`
}

// Automated is what kedge does unasked.
type Automated struct {
	Enabled    *bool `json:"enabled"`
	Prune      bool  `json:"prune"`
	SelfHeal   bool  `json:"selfHeal"`
	AllowEmpty bool  `json:"allowEmpty"`
}

// On reports whether there is a policy, and it is not switched off.
func (a *Automated) On() bool { return a != nil && (a.Enabled == nil || *a.Enabled) }

// Source is a folder of a repository, and how to read it.
type Source struct {
	RepoURL        string     `json:"repoURL"`
	TargetRevision string     `json:"targetRevision,omitempty"`
	Path           string     `json:"path,omitempty"`
	Directory      Directory  `json:"directory,omitzero"`
	Kustomize      *Kustomize `json:"kustomize,omitempty"`
}

// Directory picks the files of a folder of plain manifests.
type Directory struct {
	Recurse bool   `json:"recurse,omitempty"`
	Include string `json:"include,omitempty"`
	Exclude string `json:"exclude,omitempty"`
}

// Kustomize holds edits of the folder's kustomization.
type Kustomize struct {
	NamePrefix        string            `json:"namePrefix,omitempty"`
	NameSuffix        string            `json:"nameSuffix,omitempty"`
	Namespace         string            `json:"namespace,omitempty"`
	CommonLabels      map[string]string `json:"commonLabels,omitempty"`
	CommonAnnotations map[string]string `json:"commonAnnotations,omitempty"`
	Components        []string          `json:"components,omitempty"`
	// Patches are in Kustomize's own form.
	Patches []json.RawMessage `json:"patches,omitempty"`
}

// Operation is a request for a sync.
type Operation struct {
	InitiatedBy Initiator `json:"initiatedBy,omitzero"`
	Sync        Sync      `json:"sync"`
}

// Initiator is whoever an Operation says that it is from.
type Initiator struct {
	Username  string `json:"username,omitempty"`
	Automated bool   `json:"automated,omitempty"`
}

// Sync is what an Operation asks for.
type Sync struct {
	Revision    string  `json:"revision,omitempty"`
	Prune       bool    `json:"prune,omitempty"`
	SyncOptions Options `json:"syncOptions,omitempty"`
}

// Read returns a stored object as an Application.
func Read(fields map[string]any) (Application, error) { return jsonvalue.As[Application](fields) }
