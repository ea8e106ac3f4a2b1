package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/preview"
	"github.com/kedge/kedge/internal/store"
)

// diffCommandName is known to Run, since this command's failures have an exit status of their own.
const diffCommandName = "diff"

// progressEvery is how many of the server's lines, a second apart, make one of ours.
const progressEvery = 5

func diffCommand() *cobra.Command {
	var (
		in     input
		output outputFormat
	)
	cmd := &cobra.Command{
		Use:   diffCommandName + " -f PATH...",
		Short: "Show what applying manifests would create, change and delete",
		Long: "Show each resource that applying the manifests would create, change or delete, across all the\n" +
			"claims that they affect. Nothing is stored. A resource that is only observed, as after an import, is read\n" +
			"from its cloud, to show what taking control would change there.\n\n" +
			"The exit status is 0 for no difference, 1 for some, and 2 for an error.",
		Example: "  kedge diff -f composition.yaml",
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := output.check(cmd); err != nil {
				return err
			}
			documents, err := in.load(cmd, args)
			if err != nil {
				return err
			}
			report, err := askForDiff(cmd, documents)
			if err != nil {
				return err
			}
			if refused := printVerdicts(cmd.ErrOrStderr(), documents, report.Verdicts); refused {
				return errReported
			}
			if !output.isData() {
				printDiff(cmd.OutOrStdout(), report)
				printObserved(cmd.OutOrStdout(), report.Observed)
			} else if err := output.printData(cmd.OutOrStdout(), report); err != nil {
				return err
			}
			switch {
			case len(report.Failures) > 0, slices.ContainsFunc(report.Observed, func(o preview.Observed) bool { return o.Error != "" }):
				return errReported
			case len(report.Changes)+report.Hidden > 0, slices.ContainsFunc(report.Observed, preview.Observed.Differs):
				return errDiffers
			}
			return nil
		},
	}
	in.addFlag(cmd)
	addNamespaceFlag(cmd)
	output.addFlag(cmd, "json", "yaml")
	return cmd
}

func askForDiff(cmd *cobra.Command, documents []manifest.Document) (*preview.Report, error) {
	server, err := connect(cmd)
	if err != nil {
		return nil, err
	}
	request := preview.Request{Namespace: server.namespace()}
	for _, document := range documents {
		encoded, err := json.Marshal(document.Object.Object)
		if err != nil {
			return nil, err
		}
		request.Manifests = append(request.Manifests, encoded)
	}
	lines := 0
	return server.Diff(cmd.Context(), request, func(passes int) {
		if lines++; lines%progressEvery == 0 {
			printLine(cmd.ErrOrStderr(), "%d renders and reads so far", passes)
		}
	})
}

func printVerdicts(w io.Writer, documents []manifest.Document, verdicts []preview.Verdict) (refused bool) {
	problems := func(wire []preview.Problem) (listed model.Problems) {
		for _, problem := range wire {
			listed = append(listed, model.Problem(problem))
		}
		return listed
	}
	for _, verdict := range verdicts {
		printWarnings(w, documents[verdict.Manifest], problems(verdict.Warnings))
		printProblems(w, documents[verdict.Manifest], problems(verdict.Errors))
		refused = refused || len(verdict.Errors) > 0
	}
	return refused
}

var actionSigns = map[preview.Action]string{
	preview.Create: "+", preview.Observe: "+", preview.Control: "~", preview.Update: "~", preview.Delete: "-", preview.Orphan: "-", preview.Detach: "<", preview.Move: ">",
}

func printDiff(w io.Writer, report *preview.Report) {
	var root preview.Object
	inCloud := map[preview.Action]int{}
	for _, change := range report.Changes {
		if change.Root != root {
			root = change.Root
			printLine(w, "")
			printLine(w, "%s:", store.Key(root))
		}
		printChange(w, change)
		if change.Cloud {
			inCloud[change.Action]++
		}
	}
	printRemarks(w, "Not shown, since it has to wait:", report.Waits)
	printRemarks(w, "Guardrails warn:", report.Warnings)
	printRemarks(w, "Would fail:", report.Failures)
	if report.Hidden > 0 {
		printLine(w, "")
		printLine(w, "Changes that are not shown, since you may not read their objects: %d.", report.Hidden)
	}
	if len(report.Changes) == 0 {
		return
	}
	summary := fmt.Sprintf("%d to create, %d to update, %d to delete", inCloud[preview.Create], inCloud[preview.Update], inCloud[preview.Delete])
	for _, rare := range []preview.Action{preview.Observe, preview.Control, preview.Orphan, preview.Detach, preview.Move} {
		if inCloud[rare] > 0 {
			summary += fmt.Sprintf(", %d to %s", inCloud[rare], rare)
		}
	}
	printLine(w, "")
	printLine(w, "Cloud resources: %s.", summary)
}

func printChange(w io.Writer, change preview.Change) {
	var notes []string
	if change.Resource != "" {
		notes = append(notes, "resource "+change.Resource)
	}
	if change.ExternalName != "" && change.ExternalName != change.Object.Name {
		notes = append(notes, change.ExternalName)
	}
	title := store.Key(change.Object).String()
	if len(notes) > 0 {
		title += " (" + strings.Join(notes, ", ") + ")"
	}
	printLine(w, "%s %s %s", actionSigns[change.Action], change.Action, title)
	printChangedFields(w, change.Fields)
}

func printChangedFields(w io.Writer, fields []preview.Field) {
	for _, field := range fields {
		switch {
		case field.Immutable:
			printLine(w, "    ! %s: %s -> %s (cannot change; the resource would stall)", field.Path, quoted(cmp.Or(field.Before, any(""))), quoted(cmp.Or(field.After, any(""))))
		case field.Before == nil:
			printLine(w, "    + %s: %s", field.Path, quoted(field.After))
		case field.After == nil:
			printLine(w, "    - %s: %s", field.Path, quoted(field.Before))
		default:
			printLine(w, "    ~ %s: %s -> %s", field.Path, quoted(field.Before), quoted(field.After))
		}
	}
}

func quoted(value any) string {
	if text, isText := value.(string); isText && text != preview.Masked {
		return fmt.Sprintf("%q", text)
	}
	return strings.ReplaceAll(fmt.Sprint(value), "map[]", "{}")
}

func printRemarks(w io.Writer, heading string, remarks []preview.Remark) {
	for i, remark := range remarks {
		if i == 0 {
			printLine(w, "")
			printLine(w, "%s", heading)
		}
		subject := store.Key(remark.Object).String()
		if remark.Root != (preview.Object{}) {
			subject = store.Key(remark.Root).String() + ": " + subject
		}
		printLine(w, "  %s: %s", subject, remark.Message)
	}
}
