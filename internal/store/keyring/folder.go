package keyring

import (
	"io/fs"
	"os"
	"regexp"
	"slices"

	"github.com/kedge/kedge/internal/store"
)

// witnesses are the files of a NATS store that name the keys which fit it, the better one first.
var witnesses = []struct {
	files        string
	fingerprints *regexp.Regexp
}{
	{"*/streams/" + StreamName + "/msgs/*.blk", regexp.MustCompile(`"([0-9a-f]{16})":"`)},
	{"*/streams/" + firstBucket + "/meta.inf", regexp.MustCompile(`"kedge\.key":"([0-9a-f]{16})"`)},
}

// CheckFolder refuses a wrong key by reading the files of a NATS server that has not started, since
// a start writes to them. It lets pass what it cannot judge: Open has the last word.
func CheckFolder(jetStreamDir string, master Master) error {
	folder := os.DirFS(jetStreamDir)
	for _, witness := range witnesses {
		var fitting []string
		files, _ := fs.Glob(folder, witness.files)
		for _, file := range files {
			content, _ := fs.ReadFile(folder, file)
			for _, match := range witness.fingerprints.FindAllSubmatch(content, -1) {
				fitting = append(fitting, string(match[1]))
			}
		}
		if len(fitting) > 0 && !slices.Contains(fitting, master.Fingerprint()) {
			return store.WrongKey(master.Key, slices.Compact(slices.Sorted(slices.Values(fitting)))...)
		}
		if len(files) > 0 {
			break
		}
	}
	return nil
}
