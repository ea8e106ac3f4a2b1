package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kedge/kedge/internal/durable"
	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/migrate"
	"github.com/kedge/kedge/internal/object"
)

func importTakeOverCommand() *cobra.Command {
	var only []string
	cmd := &cobra.Command{
		Use:   "take-over FILE...",
		Short: "Edit imported manifests so that they give kedge control",
		Long: "Take out of the files what keeps their objects observe-only. Nothing happens in a cloud until the\n" +
			"files are applied, and a resource that has deletionPolicy: Orphan keeps it.",
		Example: "  kedge import take-over estate.yaml\n  kedge diff -f estate.yaml\n  kedge apply -f estate.yaml --wait",
		RunE: func(cmd *cobra.Command, files []string) error {
			if len(files) == 0 {
				return usageError(cmd, "name the files to edit")
			}
			edited, taken, err := takeOver(files, only)
			if err != nil {
				return errors.Join(err, errors.New("no file was changed"))
			}
			for _, file := range files {
				if text, changed := edited[file]; changed {
					if err := replaceFile(file, text); err != nil {
						return err
					}
				}
			}
			for _, name := range taken {
				printLine(cmd.OutOrStdout(), "%s", name)
			}
			printLine(cmd.ErrOrStderr(), "Objects that kedge will control once the files are applied: %d. `kedge diff` shows what it will change.", len(taken))
			return nil
		},
	}
	cmd.Flags().StringSliceVar(&only, "only", nil, "edit only this `KIND` or KIND/NAME")
	return cmd
}

func takeOver(files, only []string) (edited map[string][]byte, taken []string, err error) {
	edited = map[string][]byte{}
	unmatched := slices.Clone(only)
	chosen := func(o *object.Object) bool {
		matches := func(name string) bool {
			return strings.EqualFold(name, o.GetKind()) || strings.EqualFold(name, o.GetKind()+"/"+o.GetName())
		}
		unmatched = slices.DeleteFunc(unmatched, matches)
		return len(only) == 0 || slices.ContainsFunc(only, matches)
	}
	for _, file := range files {
		data, err := readUpTo(file, manifest.MaxBytes+1)
		if err != nil {
			return nil, nil, err
		}
		text, objects, err := migrate.TakeOver(file, data, chosen)
		if err != nil {
			return nil, nil, err
		}
		for _, o := range objects {
			edited[file], taken = text, append(taken, strings.ToLower(o.GetKind())+"/"+o.GetName())
		}
	}
	if len(unmatched) > 0 {
		return nil, nil, fmt.Errorf("--only names %s, which is not observe-only in the files", strings.Join(unmatched, ", "))
	}
	return edited, taken, nil
}

func readUpTo(path string, limit int64) (data []byte, err error) {
	file, err := os.Open(path)
	if err == nil {
		defer func() { _ = file.Close() }()
		data, err = io.ReadAll(io.LimitReader(file, limit))
	}
	if err != nil {
		return nil, fmt.Errorf("%w; give the path of a file", err)
	}
	return data, nil
}

// replaceFile keeps the file's mode, and a link to it.
func replaceFile(path string, text []byte) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	return durable.Replace(path, info.Mode().Perm(), bytes.NewReader(text))
}
