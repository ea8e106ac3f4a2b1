package workspace

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/digest"
)

// pollPatience lets a short apply end inside the pass that began it.
const pollPatience = 3 * time.Second

// current returns the record once no run has it, with the spec's initial state if it has none.
func (s *session) current(ctx context.Context, r resource) (record, error) {
	stored, err := s.loadLive(ctx, r.ID)
	switch {
	case err != nil:
		return stored, err
	case stored.locked():
		return stored, errLocked
	case stored.exists() || r.Want.InitialState == nil || r.Secrets == nil:
		return stored, nil
	}
	stored.State = []byte(strings.TrimPrefix(r.Secrets[*r.Want.InitialState], "\ufeff"))
	if _, valid := parseState(stored.State); !valid {
		return stored, invalidf("spec.forProvider.initialStateSecretRef must lead to a state of version %d in UTF-8, as `tofu state pull` prints it", stateVersion)
	}
	return stored, nil
}

func read(ctx context.Context, s *session, r resource) (*observation, error) {
	stored, err := s.current(ctx, r)
	// Only a deletion's Read has no Secrets.
	deleting := r.Secrets == nil
	switch {
	case err != nil:
		return nil, err
	case deleting && stored.exists():
		parsed, _ := parseState(stored.State)
		return &observation{ID: r.ID, Compared: &executors.Comparison{Destroys: parsed.managed()}}, nil
	case deleting:
		return nil, s.amend(ctx, r.ID, func(failed *record) error {
			if !failed.exists() && !failed.locked() {
				*failed = record{}
			}
			return nil
		})
	case !stored.exists():
		return nil, nil
	}
	return s.observe(ctx, r, stored, planPatience)
}

// list leaves out a Workspace that cannot be planned, which has the executor read it and show why.
func list(ctx context.Context, s *session, resources []resource) (found []observation, err error) {
	for _, r := range resources {
		stored, err := s.load(ctx, r.ID)
		if err != nil {
			return nil, err
		}
		if !stored.exists() || stored.locked() {
			continue
		}
		if one, err := s.observe(ctx, r, stored, s.Timeout); err == nil {
			found = append(found, *one)
		}
	}
	return found, ctx.Err()
}

func (s *session) observe(ctx context.Context, r resource, stored record, patience time.Duration) (*observation, error) {
	in, err := s.gather(ctx, r, stored, false)
	if err != nil {
		return nil, err
	}
	planned, err := s.plan(ctx, r.ID, in, stored.State, patience)
	if err != nil {
		return nil, err
	}
	edits := in.editsSince(stored.Inputs)
	if !stored.Applied && (len(edits) == 0 || stored.Inputs.Config == "") {
		edits = []string{"module"}
	}
	parsed, _ := parseState(stored.State)
	found := &observation{ID: r.ID, Connection: parsed.connection(), Compared: &executors.Comparison{Fields: edits}}
	found.State = fields{Checksum: in.checksum(), Resources: planned.drift(len(edits) > 0), Unapplied: edits}
	found.Compared.Destroys = grounds{want: r.Want, doubt: stored.Doubt, edits: in.editsSince(stored.Inputs)}.destroys(planned)
	if drifted := found.State.Resources; len(drifted) > 0 {
		moved := r.Last == nil || !slices.Equal(r.Last.Resources, drifted)
		found.Compared.Differences = []executors.Difference{{Field: driftField, Declared: "as in the module", Actual: strings.Join(drifted, "; "), Moved: moved}}
	}
	found.State.Outputs, err = parsed.shownOutputs()
	return found, err
}

// plan runs in the background, since it may take longer than a pass. Calls that ask the same share one.
func (s *session) plan(ctx context.Context, id string, in inputs, current []byte, patience time.Duration) (plan, error) {
	key := digest.Of(id, in.parts(), current)
	if s.job(key) == nil {
		if err := s.charge(ctx, planning, current); err != nil {
			return plan{}, err
		}
	}
	j := s.start(key, false, func(ctx context.Context) (planned plan, err error) {
		err = s.inFolder(ctx, id, in, &backend{state: current}, func(ctx context.Context, p *program) (err error) {
			planned, err = p.plan(ctx, false)
			return err
		})
		return planned, err
	})
	if !j.await(ctx, patience) {
		return plan{}, busy("its plan is under way")
	}
	s.forget(key, j)
	return j.plan, j.err
}

func create(ctx context.Context, s *session, r resource) (string, error) {
	return r.ID, s.begin(ctx, r, false)
}

func update(ctx context.Context, s *session, r resource, have fields, changed []string) error {
	if len(have.Resources) > 0 && !slices.Contains(changed, driftField) {
		return refusedf("an apply would also undo drift that is being left for now (%s); the edit waits until that is repaired, or is put in the module", listed(have.Resources))
	}
	return s.begin(ctx, r, false)
}

func destroy(ctx context.Context, s *session, r resource, _ fields) error {
	return s.begin(ctx, r, true)
}

func poll(ctx context.Context, s *session, operation string) (bool, error) {
	runID, id, _ := strings.Cut(operation, "/")
	if j := s.job(runID); j != nil && !j.await(ctx, pollPatience) {
		return false, nil
	}
	stored, err := s.loadLive(ctx, id)
	switch {
	case err != nil:
		return false, err
	case stored.Run.ID != runID:
		return true, nil
	}
	return stored.Run.Ended, stored.Run.outcome()
}
