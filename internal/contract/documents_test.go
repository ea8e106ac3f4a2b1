package contract

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/kedge/kedge/internal/contract/baseline"
)

const (
	root            = "../.."
	documentsFolder = root + "/docs/contracts"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestContractDocumentsAreCurrent(t *testing.T) {
	for name, want := range must(documents(root)) {
		file := filepath.Join(documentsFolder, name)
		if baseline.Updating() {
			must(0, os.WriteFile(file, want, 0o644))
		}
		if got, _ := os.ReadFile(file); !bytes.Equal(got, want) {
			t.Errorf("docs/contracts/%s is not what the code gives; write it again:\n%s", name, baseline.Command)
		}
	}
}
