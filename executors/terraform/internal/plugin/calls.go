package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"github.com/zclconf/go-cty/cty/msgpack"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/kedge/kedge/executors/terraform/internal/mapping"
	"github.com/kedge/kedge/executors/terraform/internal/wire"
)

// terraformVersion is what providers are told that they are run by.
const terraformVersion = "1.5.7"

// ErrBroken is a call that got no answer, since the provider crashed, hung or was stopped.
var ErrBroken = errors.New("the Terraform provider did not answer")

// inVersion5 holds the names of the methods that version 6 renamed.
var inVersion5 = map[string]string{
	"GetProviderSchema": "GetSchema", "ValidateProviderConfig": "PrepareProviderConfig", "ConfigureProvider": "Configure",
	"ValidateResourceConfig": "ValidateResourceTypeConfig", "StopProvider": "Stop",
}

// Type is a type of resource.
type Type struct {
	Name string
	*mapping.Schema
}

// State is a resource as its provider knows it. A null Value is no resource.
type State struct {
	Value   cty.Value
	Private []byte
}

// Exists reports whether there is a resource.
func (s State) Exists() bool { return s.Value != cty.NilVal && !s.Value.IsNull() }

// Plan is a change that a provider has agreed to.
type Plan struct {
	Prior, Config cty.Value
	Next          State
	// Replacing are the top-level attributes whose change would have the resource made anew.
	Replacing []string
}

type reply interface {
	proto.Message
	GetDiagnostics() []*wire.Diagnostic
}

func (p *Process) invoke(ctx context.Context, method string, request, into proto.Message) error {
	if p.protocol == 5 {
		method = cmp.Or(inVersion5[method], method)
	}
	if err := p.conn.Invoke(ctx, fmt.Sprintf("/tfplugin%d.Provider/%s", p.protocol, method), request, into); err != nil {
		return fmt.Errorf("%w (%s)", ErrBroken, status.Code(err))
	}
	return nil
}

func (p *Process) call(ctx context.Context, method string, request proto.Message, into reply) error {
	if err := p.invoke(ctx, method, request, into); err != nil {
		return err
	}
	return refusalIn(into.GetDiagnostics())
}

// Schemas returns all of the provider's.
func (p *Process) Schemas(ctx context.Context) (*wire.Schemas, error) {
	var all wire.Schemas
	return &all, p.call(ctx, "GetProviderSchema", &wire.Nothing{}, &all)
}

// Configure gives the provider its settings, once, before any call about a resource.
func (p *Process) Configure(ctx context.Context, catalog *Catalog, settings cty.Value) error {
	if !catalog.schemasOptional {
		if _, err := p.Schemas(ctx); err != nil {
			return err
		}
	}
	p.meta = catalog.meta
	config, err := encode(settings, catalog.Settings.Type)
	if err != nil {
		return err
	}
	// Version 6 has no prepared value, and gives its diagnostics the same number.
	var prepared wire.Prepared
	if err := p.call(ctx, "ValidateProviderConfig", &wire.Prepare{Config: config}, &prepared); err != nil {
		return err
	}
	return p.call(ctx, "ConfigureProvider", &wire.Configure{TerraformVersion: terraformVersion, Config: config}, &wire.Verdict{})
}

// Interrupt has the calls in flight return with what they have done so far.
func (p *Process) Interrupt(ctx context.Context) error {
	return p.invoke(ctx, "StopProvider", &wire.Nothing{}, &wire.Nothing{})
}

// Validate checks a configuration, and makes no call to a cloud.
func (p *Process) Validate(ctx context.Context, t Type, config cty.Value) error {
	encoded, err := encode(config, t.Type)
	if err != nil {
		return err
	}
	return p.call(ctx, "ValidateResourceConfig", &wire.Validate{Type: t.Name, Config: encoded}, &wire.Verdict{})
}

// Upgrade reads a state, as JSON, that any earlier version of the provider made.
func (p *Process) Upgrade(ctx context.Context, t Type, version int64, state []byte) (cty.Value, error) {
	var upgraded wire.Prepared
	if err := p.call(ctx, "UpgradeResourceState", &wire.Upgrade{Type: t.Name, Version: version, State: &wire.Upgrade_RawState{Json: state}}, &upgraded); err != nil {
		return cty.NilVal, err
	}
	return decode(upgraded.GetValue(), t.Type)
}

// Import returns enough of a state for Refresh to fill in. It does not show that the resource exists.
func (p *Process) Import(ctx context.Context, t Type, id string) (State, error) {
	var imported wire.Imported
	if err := p.call(ctx, "ImportResourceState", &wire.Import{Type: t.Name, Id: id}, &imported); err != nil {
		return State{}, err
	}
	for _, resource := range imported.GetResources() {
		if resource.GetType() == t.Name {
			value, err := decode(resource.GetState(), t.Type)
			return State{value, resource.GetPrivate()}, err
		}
	}
	return State{}, nil
}

// Refresh reads a resource from its cloud.
func (p *Process) Refresh(ctx context.Context, t Type, known State) (State, error) {
	state, err := encode(known.Value, t.Type)
	if err != nil {
		return State{}, err
	}
	var refreshed wire.Refreshed
	if err := p.call(ctx, "ReadResource", &wire.Read{Type: t.Name, State: state, Private: known.Private, ProviderMeta: p.providerMeta()}, &refreshed); err != nil {
		return State{}, err
	}
	value, err := decode(refreshed.GetState(), t.Type)
	return State{value, refreshed.GetPrivate()}, err
}

// Plan asks what it would take to give a resource, or none, that configuration.
func (p *Process) Plan(ctx context.Context, t Type, prior State, config cty.Value) (plan Plan, err error) {
	if plan.Prior, plan.Config = prior.Value, config; !prior.Exists() {
		plan.Prior = cty.NullVal(t.Type)
	}
	plan.Next = State{t.Members.Propose(plan.Prior, config), prior.Private}
	request, err := p.change(t, plan)
	if err != nil {
		return plan, err
	}
	var planned wire.Planned
	if err := p.call(ctx, "PlanResourceChange", request, &planned); err != nil {
		return plan, err
	}
	plan.Next.Private = planned.GetPrivate()
	if plan.Next.Value, err = decode(planned.GetState(), t.Type); err != nil {
		return plan, err
	}
	if !plan.Next.Exists() {
		// Applied, this would be a deletion.
		return plan, &Refusal{Message: "the Terraform provider planned no resource"}
	}
	if prior.Exists() {
		plan.Replacing = replacing(planned.GetRequiresReplace(), plan.Prior, plan.Next.Value)
	}
	return plan, nil
}

// Destruction returns the plan that deletes a resource.
func Destruction(t Type, prior State) Plan {
	return Plan{Prior: prior.Value, Config: cty.NullVal(t.Type), Next: State{cty.NullVal(t.Type), prior.Private}}
}

// Apply carries a plan out. With a Refusal, the state says how far it got.
func (p *Process) Apply(ctx context.Context, t Type, plan Plan) (State, error) {
	request, err := p.change(t, plan)
	if err != nil {
		return State{}, err
	}
	var applied wire.Applied
	failure := p.call(ctx, "ApplyResourceChange", request, &applied)
	value, err := decode(applied.GetState(), t.Type)
	if err != nil {
		return State{}, cmp.Or(failure, err)
	}
	return State{cty.UnknownAsNull(value), applied.GetPrivate()}, failure
}

func (p *Process) change(t Type, plan Plan) (*wire.Change, error) {
	prior, priorErr := encode(plan.Prior, t.Type)
	next, nextErr := encode(plan.Next.Value, t.Type)
	config, configErr := encode(plan.Config, t.Type)
	return &wire.Change{Type: t.Name, Prior: prior, Next: next, Config: config, Private: plan.Next.Private, ProviderMeta: p.providerMeta()}, cmp.Or(priorErr, nextErr, configErr)
}

func (p *Process) providerMeta() *wire.Value {
	if p.meta == nil {
		return nil
	}
	return &wire.Value{Msgpack: p.meta}
}

func encode(value cty.Value, of cty.Type) (*wire.Value, error) {
	encoded, err := msgpack.Marshal(value, of)
	if err != nil {
		return nil, &Refusal{Message: "the fields do not fit the Terraform provider's schema: " + err.Error()}
	}
	return &wire.Value{Msgpack: encoded}, nil
}

// decode takes a missing value for a fault, since a null one would say that the resource is gone.
func decode(value *wire.Value, of cty.Type) (decoded cty.Value, err error) {
	if len(value.GetMsgpack()) > 0 {
		decoded, err = msgpack.Unmarshal(value.GetMsgpack(), of)
	} else {
		decoded, err = ctyjson.Unmarshal(value.GetJson(), of)
	}
	if err != nil {
		return cty.NilVal, fmt.Errorf("%w in the shape of its own schema", ErrBroken)
	}
	return decoded, nil
}
