package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/hashicorp/terraform-exec/tfexec"
)

// program is OpenTofu or Terraform, set up in one folder.
type program struct {
	tf        *tfexec.Terraform
	folder    *folder
	backend   *backend
	env       map[string]string
	variables []tfexec.PlanOption
}

func (p *program) open(s *session, dir string) (err error) {
	if p.tf, err = tfexec.NewTerraform(dir, s.program); err != nil {
		return err
	}
	err = errors.Join(p.tf.SetEnv(p.env), p.tf.SetAppendUserAgent(s.agent))
	if runtime.GOOS != "windows" {
		// An interrupted program gets this long to save its state.
		err = errors.Join(err, p.tf.SetWaitDelay(s.lostAfter/4))
	}
	return err
}

// planFile holds the state and every input.
func (p *program) planFile() string { return p.folder.at("private", "plan") }

func (p *program) plan(ctx context.Context, destroy bool) (plan, error) {
	var log runLog
	_, err := p.tf.PlanJSON(ctx, &log, append(slices.Clone(p.variables), tfexec.Out(p.planFile()), tfexec.Destroy(destroy))...)
	if p.tf.SetStdout(io.Discard); err != nil {
		return plan{}, failed(ctx, "the plan", log.errors, err)
	}
	shown, err := p.tf.ShowPlanFile(ctx, p.planFile())
	if err != nil {
		return plan{}, failed(ctx, "showing the plan", nil, err)
	}
	return summarize(shown), nil
}

// apply carries out the plan that was last made. If it fails, inDoubt are the creates that may have
// gone through without reaching the stored state.
func (p *program) apply(ctx context.Context) (inDoubt []string, err error) {
	var log runLog
	err = p.tf.ApplyJSON(ctx, &log, tfexec.DirOrPlan(p.planFile()))
	if err == nil {
		return nil, nil
	}
	if _, unsaved := p.backend.latest(); unsaved != nil {
		// The program leaves there, in the clear, the state that it could not save.
		rescued := filepath.Join(p.tf.WorkingDir(), "errored.tfstate")
		if text, err := os.Open(rescued); err == nil {
			unsaved = p.backend.take(text)
			_ = text.Close()
		}
		if unsaved != nil {
			return log.creating, fmt.Errorf("its state could not be stored (%w); look for it in %s on the server", unsaved, rescued)
		}
		_ = os.Remove(rescued)
	}
	// A provider that reports a failed create has also said what it left. One that is stopped has not.
	if exit, exited := errors.AsType[*exec.ExitError](err); !exited || exit.ExitCode() != 1 || ctx.Err() != nil || log.providerCrashed {
		inDoubt = log.creating
	}
	return inDoubt, failed(ctx, "the apply", log.errors, err)
}
