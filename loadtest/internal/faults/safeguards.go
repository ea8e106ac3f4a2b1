package faults

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kedge/kedge/loadtest/internal/rig"
)

const module = "github.com/kedge/kedge"

// excision is an edit of the source that takes a safeguard out.
type excision struct{ file, old, new string }

var safeguards = map[string]excision{
	// The look by owner tag, which precedes a create and follows one in doubt, finds nothing.
	"look-before-create": {
		file: "executors/define.go",
		old:  "found, err := d.Find(ctx, client.(C), typed)",
		new:  "_, found := typed, []Observation[T](nil)",
	},
}

// Safeguards returns the names of those that Build can leave out.
func Safeguards() []string { return slices.Sorted(maps.Keys(safeguards)) }

// Build compiles kedge into a folder, without the named safeguard if there is one. The compiler is
// shown an edited copy of one file, so the product needs no switch.
func Build(ctx context.Context, dir, without string) (string, error) {
	if without == "" {
		return rig.Build(ctx, dir)
	}
	cut, known := safeguards[without]
	if !known {
		return "", fmt.Errorf("there is no safeguard %q; choose from %v", without, Safeguards())
	}
	root, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", module).Output()
	if err != nil {
		return "", fmt.Errorf("find kedge's source (run this in its repository): %w", err)
	}
	original := filepath.Join(strings.TrimSpace(string(root)), cut.file)
	source, err := os.ReadFile(original)
	if err != nil {
		return "", err
	}
	if bytes.Count(source, []byte(cut.old)) != 1 {
		return "", fmt.Errorf("%s no longer holds %q just once; update the safeguard %s", cut.file, cut.old, without)
	}
	edited, overlay, program := filepath.Join(dir, "edited.go.txt"), filepath.Join(dir, "overlay.json"), filepath.Join(dir, "kedge")
	replacements, _ := json.Marshal(struct{ Replace map[string]string }{map[string]string{original: edited}}) // strings always encode
	if err := cmp.Or(os.WriteFile(edited, bytes.Replace(source, []byte(cut.old), []byte(cut.new), 1), 0o600), os.WriteFile(overlay, replacements, 0o600)); err != nil {
		return "", err
	}
	if output, err := exec.CommandContext(ctx, "go", "build", "-overlay", overlay, "-o", program, module+"/cmd/kedge").CombinedOutput(); err != nil {
		return "", fmt.Errorf("build kedge without %s: %w\n%s", without, err, output)
	}
	return program, nil
}
