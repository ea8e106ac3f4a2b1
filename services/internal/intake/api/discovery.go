package api

import (
	"cmp"
	"net/http"
	"runtime"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilversion "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/version"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/schemas"
)

var verbs = metav1.Verbs{"create", "delete", "get", "list", "patch", "update", "watch"}

func (s *Server) serveVersion(w http.ResponseWriter, _ *http.Request) error {
	// `kubectl version` fails on an empty one, which a program that embeds kedge may leave.
	info := version.Info{GitVersion: cmp.Or(s.release, "v0.0.0"), GoVersion: runtime.Version(), Compiler: runtime.Compiler, Platform: runtime.GOOS + "/" + runtime.GOARCH}
	if parsed, err := utilversion.ParseGeneric(s.release); err == nil {
		info.Major, info.Minor = utilversion.Itoa(parsed.Major()), utilversion.Itoa(parsed.Minor())
	}
	return respond(w, http.StatusOK, info)
}

func (s *Server) serveCoreVersions(w http.ResponseWriter, r *http.Request) error {
	return respond(w, http.StatusOK, metav1.APIVersions{
		TypeMeta: metav1.TypeMeta{Kind: "APIVersions"}, Versions: []string{"v1"},
		ServerAddressByClientCIDRs: []metav1.ServerAddressByClientCIDR{{ClientCIDR: "0.0.0.0/0", ServerAddress: r.Host}},
	})
}

func (s *Server) serveGroups(w http.ResponseWriter, r *http.Request) error {
	catalog, err := s.gate.FreshCatalog(r.Context())
	if err != nil {
		return err
	}
	return respond(w, http.StatusOK, metav1.APIGroupList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIGroupList"}, Groups: groupsOf(catalog)})
}

func (s *Server) serveGroup(w http.ResponseWriter, r *http.Request) error {
	catalog, err := s.gate.FreshCatalog(r.Context())
	if err != nil {
		return err
	}
	for _, group := range groupsOf(catalog) {
		if group.Name == r.PathValue("group") {
			group.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "APIGroup"}
			return respond(w, http.StatusOK, group)
		}
	}
	return errNoRoute
}

func (s *Server) serveResources(w http.ResponseWriter, r *http.Request) error {
	catalog, err := s.gate.FreshCatalog(r.Context())
	if err != nil {
		return err
	}
	served := groupVersionOf(r)
	resources := resourcesOf(catalog, served)
	if len(resources) == 0 {
		return errNoRoute
	}
	return respond(w, http.StatusOK, metav1.APIResourceList{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"}, GroupVersion: served.String(), APIResources: resources,
	})
}

func groupVersionOf(r *http.Request) schema.GroupVersion {
	return schema.GroupVersion{Group: r.PathValue("group"), Version: r.PathValue("version")}
}

// groupsOf lists the groups by precedence. A group prefers the storage version of its first kind.
func groupsOf(catalog *model.Catalog) []metav1.APIGroup {
	var groups []metav1.APIGroup
	for _, kind := range byPrecedence(catalog.Kinds()) {
		if kind.Group == "" {
			continue
		}
		at := slices.IndexFunc(groups, func(group metav1.APIGroup) bool { return group.Name == kind.Group })
		if at < 0 {
			at, groups = len(groups), append(groups, metav1.APIGroup{Name: kind.Group})
		}
		group := &groups[at]
		for _, name := range kind.Versions {
			served := metav1.GroupVersionForDiscovery{GroupVersion: kind.Group + "/" + name, Version: name}
			if !slices.Contains(group.Versions, served) {
				group.Versions = append(group.Versions, served)
			}
		}
		group.PreferredVersion = group.Versions[0]
	}
	return groups
}

func resourcesOf(catalog *model.Catalog, served schema.GroupVersion) []metav1.APIResource {
	var resources []metav1.APIResource
	for _, kind := range catalog.Kinds() {
		if serves(kind, served) {
			resources = append(resources, metav1.APIResource{
				Name: kind.Plural, SingularName: strings.ToLower(kind.Kind), Kind: kind.Kind, Namespaced: kind.Namespaced,
				ShortNames: kind.ShortNames, Categories: model.Categories(kind), Verbs: verbs,
			})
		}
	}
	if serves(eventKind, served) {
		resources = append(resources, eventResource)
	}
	return resources
}

func serves(kind *schemas.Kind, served schema.GroupVersion) bool {
	return kind.Group == served.Group && slices.Contains(kind.Versions, served.Version)
}
