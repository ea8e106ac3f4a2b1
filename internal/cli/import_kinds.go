package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/survey"
	"github.com/kedge/kedge/internal/upbound"
	"github.com/kedge/kedge/schemas"
)

// describer finds the kinds that an import meets. Only a server knows a bridged one's fields.
type describer struct {
	*importer
	compiled *model.Catalog
	asked    map[survey.Query]kindOrWhyNot
}

type kindOrWhyNot struct {
	kind *schemas.Kind
	err  error
}

func (d *describer) describe(name schema.GroupKind, twin bool) (*schemas.Kind, error) {
	if kind := d.compiled.Kind(name); kind != nil && !kind.Open && !twin {
		return kind, nil
	}
	query := survey.Query{Kind: name, Twin: twin}
	known, asked := d.asked[query]
	if !asked {
		known.kind, known.err = d.ask(query)
		d.asked[query] = known
	}
	return known.kind, known.err
}

func (d *describer) ask(query survey.Query) (kind *schemas.Kind, err error) {
	server, err := d.server()
	if err != nil {
		return nil, fmt.Errorf("%s is not built in, and there is no server to ask", query.Kind)
	}
	if query.Twin {
		return d.askForTwin(server, query)
	}
	var version string
	switch provider, _, _ := strings.Cut(query.Kind.Group, "."); {
	case d.compiled.Kind(query.Kind) != nil:
		version = d.compiled.Kind(query.Kind).Storage().Version
	case server.Resources.Kind(query.Kind) != nil:
		version = server.Resources.Kind(query.Kind).Version
	default:
		version = upbound.OtherKind(provider, query.Kind.Kind).Version
	}
	described, err := server.Kind(d.cmd.Context(), query.Kind.WithVersion(version))
	switch {
	case described.Open, apierrors.IsNotFound(err) && strings.HasSuffix(query.Kind.Group, ".terraform.kedge.io"):
		return nil, fmt.Errorf("the server has no Terraform provider that serves %s; see `kedge provider install --help`", query.Kind)
	case err != nil:
		return nil, err
	}
	return &described, nil
}

func (d *describer) askForTwin(server *remote, query survey.Query) (kind *schemas.Kind, err error) {
	var failure error
	err = server.Survey(d.cmd.Context(), query, func(line survey.Line) {
		if line.Twin != nil {
			failure = json.Unmarshal(line.Twin, &kind)
		} else if line.Error != "" {
			failure = errors.New(line.Error)
		}
	})
	return kind, errors.Join(err, failure)
}
