package workspace

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kedge/kedge/internal/argo"
	"github.com/kedge/kedge/internal/repository"
	"github.com/kedge/kedge/internal/tfmodule"
)

// gitCredentialsFile is in git-credential-store's format.
const gitCredentialsFile = ".git-credentials"

// module is a root module's files, as they were fetched.
type module struct {
	Files  tfmodule.Files `json:"files"`
	Commit string         `json:"commit,omitempty"`
}

// remote is a module's address.
type remote struct {
	// local is a folder on the server. Without one, the rest name a folder in a repository.
	local            string
	repository       argo.Address
	revision, folder string
}

// parseRemote reads the forms of Terraform's module addresses that lead to Git or to a folder. Its
// errors never quote the address, which may hold a password.
func parseRemote(text string) (remote, error) {
	text, isGit := strings.CutPrefix(strings.TrimSpace(text), "git::")
	if local := strings.TrimPrefix(text, "file://"); !isGit && filepath.IsAbs(local) {
		return remote{local: filepath.Clean(local)}, nil
	}
	text, rawQuery, _ := strings.Cut(text, "?")
	query, err := url.ParseQuery(rawQuery)
	found := remote{revision: query.Get("ref")}
	query.Del("ref")
	if query.Del("depth"); err != nil || len(query) > 0 {
		return found, errors.New("takes only ref and depth after its '?'; put credentials in the ProviderConfig")
	}
	if strings.HasPrefix(text, "github.com/") {
		text, isGit = "https://"+text, true
	}
	scheme, rest, hasScheme := strings.Cut(text, "://")
	if !hasScheme {
		rest = text
	}
	rest, found.folder, _ = strings.Cut(rest, "//")
	if text = rest; hasScheme {
		text = scheme + "://" + rest
	}
	if !isGit && !strings.HasPrefix(text, "git@") {
		return found, errors.New("must be git::https://…, git::ssh://…, git@host:path or a folder's full path; to use a registry's module, call it from an Inline one")
	}
	if found.repository, err = argo.ParseAddress(text); err != nil {
		return found, errors.New(strings.Replace(err.Error(), "a repository Secret", "the ProviderConfig", 1))
	}
	return found, nil
}

// fetch returns a spec's module. known is what the same address gave before, if it has been fetched.
func (s *session) fetch(ctx context.Context, spec fields, known module) (module, error) {
	if spec.Source == sourceInline {
		name := "main.tf"
		if spec.InlineFormat == formatJSON {
			name += ".json"
		}
		return module{Files: tfmodule.Files{name: {Data: []byte(spec.Module)}}}, nil
	}
	address, err := parseRemote(spec.Module)
	if err != nil {
		return module{}, invalidf("spec.forProvider.module %v", err)
	}
	var fetched module
	if address.local != "" {
		fetched.Files, err = s.readLocal(address.local)
	} else {
		fetched, err = s.readGit(ctx, address, known)
	}
	if err != nil {
		return module{}, refusedf("the module cannot be fetched: %s", strings.ReplaceAll(err.Error(), "--git-local-root", "--workspace-local-root"))
	}
	return fetched, nil
}

// readLocal gives one answer for all that is not allowed or not there, so that the server's files cannot be probed.
func (s *session) readLocal(folder string) (tfmodule.Files, error) {
	resolved, err := filepath.EvalSymlinks(folder)
	if err != nil || !slices.ContainsFunc(s.LocalRoots, func(root string) bool { return repository.IsUnder(resolved, root) }) {
		return nil, fmt.Errorf("%.200q is not a folder under a --workspace-local-root of the server's", folder)
	}
	return tfmodule.ReadFolder(resolved)
}

func (s *session) readGit(ctx context.Context, address remote, known module) (module, error) {
	commit, err := repository.Fetch(ctx, repository.Request{
		Address: address.repository, Revision: address.revision, Known: known.Commit,
		Credentials: gitCredentials(s.credentials, address.repository), LocalRoots: s.LocalRoots,
	})
	if err != nil || commit.Tree == nil {
		return known, err
	}
	top, err := commit.Tree.Find(address.folder)
	if err != nil {
		return module{}, err
	}
	copied := treeCopy{tree: commit.Tree, files: tfmodule.Files{}, bytesLeft: tfmodule.MaxBytes, entriesLeft: tfmodule.MaxFiles}
	return module{Files: copied.files, Commit: commit.ID}, copied.add(top, ".")
}

type treeCopy struct {
	tree  *repository.Tree
	files tfmodule.Files
	// Folders count as entries too, which ends a circle of links.
	bytesLeft, entriesLeft int
}

func (c *treeCopy) add(entry repository.Entry, name string) (err error) {
	if entry.IsLink() || entry.IsSubmodule() {
		if entry, err = c.tree.Find(entry.Path); err != nil {
			return err
		}
	}
	if c.entriesLeft--; c.entriesLeft < 0 {
		return tfmodule.ErrTooLarge
	}
	if !entry.IsFolder() {
		data, err := c.tree.Read(entry, c.bytesLeft)
		if errors.Is(err, repository.ErrTooLong) {
			return tfmodule.ErrTooLarge
		}
		c.files[name], c.bytesLeft = tfmodule.File{Data: data, Executable: entry.IsExecutable()}, c.bytesLeft-len(data)
		return err
	}
	inside, err := c.tree.List(entry)
	for _, child := range inside {
		if base := path.Base(child.Path); err == nil && !tfmodule.IsScratch(base) {
			err = c.add(child, path.Join(name, base))
		}
	}
	return err
}

// gitCredentials picks from a ProviderConfig's files what reaches one repository.
func gitCredentials(files map[string]string, address argo.Address) repository.Credentials {
	credentials := repository.Credentials{}
	for _, name := range []string{"sshPrivateKey", "sshKnownHosts", "tlsCACertData"} {
		credentials[name] = files[name]
	}
	for line := range strings.FieldsSeq(files[gitCredentialsFile]) {
		stored, err := url.Parse(line)
		if err != nil || stored.User == nil {
			continue
		}
		user := stored.User
		stored.User = nil
		if scope, err := argo.ParseAddress(stored.String()); err == nil && address.Within(scope) {
			if password, given := user.Password(); given {
				credentials["username"], credentials["password"] = user.Username(), password
			} else {
				credentials["password"] = user.Username()
			}
			break
		}
	}
	return credentials
}
