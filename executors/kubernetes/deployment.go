package kubernetes

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/release/common"
	release "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/strvals"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/mask"
	"github.com/kedge/kedge/internal/object"
)

// Labels on a revision. Helm records neither where a chart came from nor how it was patched.
const sourceLabel, attemptLabel = "kedge.io/source", "kedge.io/attempt"

// The keys that are read where a source names none.
const valuesKey, settingKey, patchesKey = "values.yaml", "value", "patch.yaml"

type secretName struct {
	Name      string `json:"name" kedge:"required"`
	Namespace string `json:"namespace,omitzero"`
}

func (s secretName) input(key string, optional bool) executors.Input {
	return executors.Input{Kind: object.SecretKind, Namespace: s.Namespace, Name: s.Name, FieldPath: "data[" + key + "]", Optional: optional}
}

type valueSource struct {
	Secret struct {
		secretName
		Key      string `json:"key,omitzero"`
		Optional bool   `json:"optional,omitzero"`
	} `json:"secretKeyRef" kedge:"required"`
}

func (v valueSource) input(usualKey string) executors.Input {
	return v.Secret.input(cmp.Or(v.Secret.Key, usualKey), v.Secret.Optional)
}

type setting struct {
	Name  string       `json:"name" kedge:"required"`
	Value string       `json:"value,omitzero"`
	From  *valueSource `json:"valueFrom,omitzero"`
}

func (f releaseFields) inputs() (inputs []executors.Input) {
	for _, source := range f.ValuesFrom {
		inputs = append(inputs, source.input(valuesKey))
	}
	for _, set := range f.Set {
		if set.From != nil {
			inputs = append(inputs, set.From.input(settingKey))
		}
	}
	for _, source := range f.PatchesFrom {
		inputs = append(inputs, source.input(patchesKey))
	}
	if login := f.Chart.PullSecret; login.Name != "" {
		inputs = append(inputs, secretName(login).input("username", false), secretName(login).input("password", false))
	}
	return inputs
}

func secretText(r releaseRequest, input executors.Input) (text string, present bool) {
	encoded, present := r.Inputs[input].(string)
	plain, _ := base64.StdEncoding.DecodeString(encoded)
	return string(plain), present
}

// deployment is what a Release's spec and Secrets come to.
type deployment struct {
	source  chartSource
	values  map[string]any
	patches patches
	secrets secrets
}

// deploymentOf lays valuesFrom, values and set over each other in that order. Its errors quote no Secret.
func deploymentOf(r releaseRequest) (*deployment, error) {
	d := &deployment{source: r.Want.Chart, values: map[string]any{}}
	if err := r.Want.check(); err != nil {
		return nil, err
	}
	for i, source := range r.Want.ValuesFrom {
		text, _ := secretText(r, source.input(valuesKey))
		values, err := loadValues(text)
		if err != nil {
			return nil, invalidf("spec.forProvider.valuesFrom[%d]: the value in the Secret %s is not a YAML map", i, source.Secret.Name)
		}
		d.values, d.secrets = loader.MergeMaps(d.values, values), d.secrets.with(values)
	}
	inline, isMap := runtime.DeepCopyJSONValue(r.Want.Values).(map[string]any)
	if !isMap && r.Want.Values != nil {
		return nil, invalidf("spec.forProvider.values must be a map, and not text or a list")
	}
	d.values = loader.MergeMaps(d.values, inline)
	for i, set := range r.Want.Set {
		if err := d.set(r, set); err != nil {
			return nil, invalidf("spec.forProvider.set[%d]: %v", i, d.secrets.hideIn(err))
		}
	}
	for i, source := range r.Want.PatchesFrom {
		text, _ := secretText(r, source.input(patchesKey))
		more, err := parsePatches(text)
		if err != nil {
			return nil, invalidf("spec.forProvider.patchesFrom[%d]: the value in the Secret %s %v", i, source.Secret.Name, err)
		}
		for _, one := range more {
			d.patches, d.secrets = append(d.patches, one), d.secrets.with(one.body)
		}
	}
	return d, nil
}

func loadValues(text string) (map[string]any, error) {
	plain, err := manifest.Text([]byte(text))
	if err != nil {
		return nil, err
	}
	return loader.LoadValues(strings.NewReader(string(plain)))
}

// set takes a Secret's value as text, whole: a password may have commas in it, or be all digits.
func (d *deployment) set(r releaseRequest, set setting) error {
	if set.From == nil {
		return strvals.ParseInto(set.Name+"="+set.Value, d.values)
	}
	text, present := secretText(r, set.From.input(settingKey))
	if !present {
		return nil
	}
	d.secrets = d.secrets.with(text)
	// Only the ordinary parser knows how a dot is escaped in a name.
	return strvals.ParseIntoFile(set.Name+"=-", d.values, func([]rune) (any, error) { return text, nil })
}

func (d *deployment) sourceDigest(of *chart.Metadata) string {
	return digest.Of(d.source.Repository, d.source.URL, d.source.Digest, of.Name, of.Version, d.patches)
}

func (d *deployment) labels(r releaseRequest, of *chart.Metadata) map[string]string {
	labels := map[string]string{sourceLabel: d.sourceDigest(of), attemptLabel: d.attempt(r)}
	if mark := r.Want.mark(); mark != "" {
		labels[executors.OwnerTag] = mark
	}
	return labels
}

// attempt stands for all that decides how an upgrade would go.
func (d *deployment) attempt(r releaseRequest) string {
	return digest.Of(r.Owner, d.source, d.values, d.patches, r.Want.Wait, r.Want.WaitTimeout)
}

// differences returns why a revision needs an upgrade. None shows a value, since whoever made the
// revision may have given it a secret.
func (d *deployment) differences(r releaseRequest, have *revision) (all []executors.Difference) {
	// The last read may have found this very revision, still under way.
	moved := r.Last != nil && !have.ours && have.Info.Status == common.StatusDeployed && (r.Last.Revision != have.Version || r.Last.State != have.Info.Status.String())
	differs := func(field string, declared, actual any) {
		all = append(all, executors.Difference{Field: field, Declared: declared, Actual: actual, Moved: moved, Edited: !moved})
	}
	if declared := nameOfRelease(releaseID(r)).namespace; declared != have.Namespace {
		return []executors.Difference{{Field: "namespace", Declared: declared, Actual: have.Namespace, Immutable: true, Edited: true}}
	}
	if have.Info.Status != common.StatusDeployed {
		differs("state", common.StatusDeployed.String(), have.Info.Status.String())
	}
	if !d.chartMatches(have.Release) {
		differs("chart", d.source.String(), have.Chart.Metadata.Name+" "+have.Chart.Metadata.Version)
	}
	asDeclared := have.Labels[attemptLabel] == d.attempt(r)
	keys := slices.AppendSeq(slices.Collect(maps.Keys(d.values)), maps.Keys(have.Config))
	for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
		if declared, actual := d.values[key], have.Config[key]; encode(declared) != encode(actual) && (!asDeclared || encode(asRecorded(declared)) != encode(actual)) {
			differs("values."+key, masked(declared), masked(actual))
		}
	}
	return all
}

// asRecorded rounds long whole numbers, as Helm does when it reads a revision back.
func asRecorded(value any) (recorded any) {
	_ = json.Unmarshal([]byte(encode(value)), &recorded)
	return recorded
}

// hideFormer takes each value that only the revision has for a secret, since its source may have left the spec.
func (d *deployment) hideFormer(have *release.Release) {
	declared := secrets{}.with(d.values)
	d.secrets = append(d.secrets, slices.DeleteFunc(secrets{}.with(have.Config), func(text string) bool { return slices.Contains(declared, text) })...)
}

func masked(value any) any {
	if value == nil || reflect.TypeOf(value).Kind() == reflect.Bool {
		return value
	}
	return mask.Hidden
}

func (d *deployment) chartMatches(have *release.Release) bool {
	installed := have.Chart.Metadata
	if d.source.choosesVersion() && !d.source.admits(installed) {
		return false
	}
	if recorded := have.Labels[sourceLabel]; recorded != "" {
		return recorded == d.sourceDigest(installed)
	}
	// Someone else installed it, and only its name and version can be checked.
	return d.source.choosesVersion() && len(d.patches) == 0
}
