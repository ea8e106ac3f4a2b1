package workspace

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/kedge/kedge/internal/argo"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func expectError(t *testing.T, what string, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("%s: got %v, want %q", what, err, want)
	}
}

func TestAPlanIsAppliedOnlyIfItLosesAndDoublesNothing(t *testing.T) {
	replace := plan{steps: []step{{address: `module.db.x.main["a"]`, creates: true, destroys: true, cause: " for a change of name"}}}
	remove, create := plan{steps: []step{{address: "x.old", destroys: true}}}, plan{steps: []step{{address: "x.new", creates: true}}}
	vanished, doubted := plan{steps: create.steps, gone: []string{"x.new"}}, doubt{Run: "run-1", Addresses: []string{"x.new"}}
	allowing := func(address string) grounds { return grounds{want: fields{AllowDestroy: []string{address}}} }
	for name, c := range map[string]struct {
		grounds
		plan
		want string
	}{
		"a replacement":             {grounds{}, replace, `would replace module.db.x.main["a"] for a change of name`},
		"its module is allowed":     {allowing("module.db"), replace, ""},
		"its resource is allowed":   {allowing("module.db.x.main"), replace, ""},
		"a namesake is allowed":     {allowing("module.d"), replace, "would replace"},
		"a removal":                 {grounds{}, remove, "would destroy x.old"},
		"a deletion":                {grounds{deleting: true}, remove, ""},
		"drift":                     {grounds{}, vanished, ""},
		"gone after an edit":        {grounds{edits: []string{"env"}}, vanished, "the change of env may lead to another account"},
		"gone with new credentials": {grounds{edits: []string{"providerConfig"}, deleting: true}, plan{gone: vanished.gone}, "x.new cannot be found"},
		"in doubt":                  {grounds{doubt: doubted}, create, `resumeAfter to "run-1"`},
		"an old answer":             {grounds{doubt: doubted, want: fields{ResumeAfter: "run-0", AllowDestroy: []string{"*"}}}, create, "cut short"},
		"answered":                  {grounds{doubt: doubted, want: fields{ResumeAfter: "run-1"}}, create, ""},
		"imported since":            {grounds{doubt: doubted}, plan{}, ""},
		"deleted in doubt":          {grounds{doubt: doubted, deleting: true}, remove, "cut short"},
	} {
		expectError(t, name, c.judge(c.plan), c.want)
	}
}

func TestDriftIsToldFromAnEditAndShowsNoValue(t *testing.T) {
	var shown tfjson.Plan
	must(0, json.Unmarshal([]byte(`{"format_version": "1.2",
		"resource_drift": [
			{"address": "x.a", "change": {"actions": ["update"], "before": {"size": 1, "etag": 1}, "after": {"size": 2, "etag": 2}}},
			{"address": "x.b", "change": {"actions": ["update"], "before": {"etag": 1}, "after": {"etag": 2}}}],
		"resource_changes": [
			{"address": "x.a", "mode": "managed", "change": {"actions": ["update"], "before": {"size": 2, "etag": 2}, "after": {"size": 1, "etag": 2}}},
			{"address": "x.b", "mode": "managed", "change": {"actions": ["update"], "before": {"key": "old", "etag": 2}, "after": {"key": "new", "etag": 2}}},
			{"address": "x.c", "mode": "managed", "change": {"actions": ["no-op"]}}]}`), &shown))
	if got := summarize(&shown).drift(true); !slices.Equal(got, []string{"x.a differs in size"}) {
		t.Errorf("beside an edit the drift is %q", got)
	}
	if got := summarize(&shown).drift(false); !slices.Equal(got, []string{"x.a differs in size", "x.b differs in key"}) {
		t.Errorf("with no edit the drift is %q", got)
	}
}

func TestModuleAddresses(t *testing.T) {
	https := argo.Address{Scheme: argo.HTTPS, Host: "git.example.org", Port: "443", Path: "/m.git"}
	for text, want := range map[string]remote{
		"git::https://git.example.org/m.git//a/b?ref=v1&depth=1": {repository: https, folder: "a/b", revision: "v1"},
		"git@git.example.org:m.git//a":                           {repository: argo.Address{Scheme: argo.SSH, User: "git", Host: "git.example.org", Port: "22", Path: "m.git"}, folder: "a"},
		"/srv/modules/../m":                                      {local: "/srv/m"},
	} {
		if got, err := parseRemote(text); got != want || err != nil {
			t.Errorf("%s is %+v, %v", text, got, err)
		}
	}
	for _, text := range []string{"./m", "team/vpc/aws", "https://example.org/m.zip", "git::https://ann:Hush1@git.example.org/m.git", "git@git.example.org:m.git?sshkey=Hush1"} {
		if _, err := parseRemote(text); err == nil || strings.Contains(err.Error(), "Hush1") {
			t.Errorf("%s: %v", text, err)
		}
	}
	stored := map[string]string{gitCredentialsFile: "https://bob:other@elsewhere.example.org\r\nhttps://ann:p%40ss@git.example.org\r\n"}
	if got := gitCredentials(stored, https); got["username"] != "ann" || got["password"] != "p@ss" {
		t.Errorf("the credentials are %v", got)
	}
}

func TestSecretsAreHiddenWholeAndInParts(t *testing.T) {
	secrets := []string{"pin\n", "two words", "password = \"Hush1\"\nenabled = true", `{"token": "Hush\"2"}`, "[default]\nkey=Hush3\n", "https://ann:Hush4@example.org"}
	got := redact("pin, two\n  words, Hush1, Hush\"2, Hush3, Hush4; the token is true", secrets)
	if want := strings.Repeat("[redacted], ", 5) + "[redacted]; the token is true"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestProvidersAreFoundInEveryLayout(t *testing.T) {
	dir, into := t.TempDir(), t.TempDir()
	unpacked, packed := "/acme/one/1.0.0/"+platform+"/terraform-provider-one", "/acme/two/terraform-provider-two_2.0.0_"+platform+".zip"
	for _, name := range []string{"a.example.org" + unpacked, "b.example.org" + packed, "terraform-provider-three_v3.0.0_x5"} {
		must(0, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(0, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	mirror := must(readMirror(dir))
	must(0, linkProviders(into, mirror, `provider[b.example.org/acme/one] provider["b.example.org/acme/two"] provider[b.example.org/acme/three]`))
	for _, name := range []string{unpacked, packed, "/acme/three/3.0.0/" + platform + "/terraform-provider-three_v3.0.0_x5"} {
		if _, err := os.Stat(filepath.Join(into, "b.example.org", name)); err != nil {
			t.Error(err)
		}
	}
	expectError(t, "another's namesake", linkProviders(into, mirror, "provider[b.example.org/other/one]"), "other/one is not in")
	const here = "provider[b.example.org/acme/one] provider[b.example.org/builtin/terraform]"
	if !hasAll(mirror, here) || hasAll(mirror, here+" provider[b.example.org/other/one]") {
		t.Error("the default folder is for just the modules that find every provider there")
	}
}

func TestTheStateIsServedOnlyToItsRunAndAPlanCannotWriteIt(t *testing.T) {
	env, stop, err := (&backend{state: []byte(`{"version": 4}`)}).serve()
	must(0, err)
	defer stop()
	for _, c := range []struct {
		method, password string
		want             int
	}{{"GET", env["TF_HTTP_PASSWORD"], 200}, {"GET", "", 401}, {"POST", env["TF_HTTP_PASSWORD"], 405}} {
		request := must(http.NewRequest(c.method, env["TF_HTTP_ADDRESS"], nil))
		request.SetBasicAuth("kedge", c.password)
		response, err := http.DefaultClient.Do(request)
		must(0, err)
		if _ = response.Body.Close(); response.StatusCode != c.want {
			t.Errorf("%+v got %s", c, response.Status)
		}
	}
}

func TestWhatWouldBeDestroyedIsCounted(t *testing.T) {
	planned := plan{gone: []string{"x.gone"}, steps: []step{
		{address: "x.old", destroys: true}, {address: "x.replaced", creates: true, destroys: true},
		{address: "x.gone", creates: true}, {address: "x.new", creates: true}, {address: "x.edited"},
	}}
	if allowed, refused := len((grounds{want: fields{AllowDestroy: []string{"*"}}}).destroys(planned)), len((grounds{}).destroys(planned)); allowed != 3 || refused != 0 {
		t.Errorf("an allowed plan counts %d and a refused one %d, want 3 and 0", allowed, refused)
	}
	parsed, _ := parseState([]byte(`{"version": 4, "resources": [{"mode": "managed", "instances": [{}, {}]}, {"mode": "data", "instances": [{}]}]}`))
	if got := len(parsed.managed()); got != 2 {
		t.Errorf("a destroy counts %d, want 2", got)
	}
}
