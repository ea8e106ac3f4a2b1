package lifecycle

import (
	"strings"
	"testing"
	"time"

	"github.com/kedge/kedge/executors"
)

// A given changes the facts of a new object that declares size 1 and has no resource.
type given func(*Facts)

func of(kind *executors.Kind) given { return func(f *Facts) { f.Kind = kind } }
func after(d time.Duration) given   { return func(f *Facts) { f.Now = f.Now.Add(d) } }
func only(policies ...string) given {
	return func(f *Facts) { f.Policies = ParsePolicies(policies, "") }
}
func wants(name string, v any) given    { return func(f *Facts) { f.Want[name] = v } }
func has(name string, v any) given      { return func(f *Facts) { f.Found.State[name] = v } }
func phase(phase executors.Phase) given { return func(f *Facts) { f.Found.Phase = phase } }

func ours(f *Facts)      { f.Found = found("db", executors.OwnerTag, me) }
func theirs(f *Facts)    { f.Found = found("db", executors.OwnerTag, "other") }
func handMade(f *Facts)  { f.Found = found("db") }
func missing(f *Facts)   { f.Found = nil }
func deleting(f *Facts)  { f.Deleting = true }
func orphan(f *Facts)    { f.Policies = ParsePolicies(nil, "Orphan") }
func annotated(f *Facts) { f.State.Named = "db" }
func alerted(f *Facts)   { f.Alerted = true }
func crashed(f *Facts)   { f.State.Intend("token", "db") }
func doubted(f *Facts)   { crashed(f); f.State.Doubt(f.Now) }
func created(f *Facts)   { crashed(f); f.State.CreateSucceeded("db", f.Now) }

func settled(f *Facts) {
	created(f)
	ours(f)
	f.State.Observe(f.Found)
	f.State.Converged(f.Kind, f.Want)
	f.Now = f.Now.Add(time.Hour)
}

// sent has the cloud accept the step that the facts so far lead to.
func sent(f *Facts) {
	step := Plan(*f)
	f.State.Declaring(f.Kind, f.Want)
	f.State.Sending(step)
	f.State.Sent(step, f.Now)
}

func TestPlan(t *testing.T) {
	type givens = []given
	team, noTags := wants("tags", fields{"team": "a"}), wants("tags", fields{})
	for name, c := range map[string]struct {
		givens givens
		want   Action
		says   string
	}{
		"a new object":                       {nil, Create, ""},
		"a new object that may only observe": {givens{only("Observe")}, Fail, "does not allow Create"},
		"a required field is absent":         {givens{wants("size", nil)}, Fail, "spec.forProvider.size"},
		"a name that we can give":            {givens{annotated}, Create, ""},
		"a name that only the cloud gives":   {givens{of(numbered), annotated}, Fail, "correct the"},

		"a crash during a create":        {givens{crashed, after(time.Hour)}, Doubt, ""},
		"a crash, and the create shows":  {givens{crashed, ours}, Doubt, ""},
		"a lost reply":                   {givens{doubted, after(14 * time.Second)}, Wait, "interrupted create"},
		"a lost reply, long ago":         {givens{doubted, after(15 * time.Second)}, Create, ""},
		"a lost reply from a slow cloud": {givens{of(numberedData), doubted, after(39 * time.Second)}, Wait, ""},
		"a lost reply, and it shows":     {givens{doubted, ours}, Recover, ""},
		"a lost reply, before the tags":  {givens{of(taggedLate), doubted, handMade}, Recover, ""},
		"a lost reply, with no tags":     {givens{of(untagged), doubted, handMade}, Recover, ""},
		"a lost reply, and a stranger":   {givens{doubted, handMade}, Fail, "left alone"},
		"a lost reply, and a rival":      {givens{of(taggedLate), doubted, theirs}, Fail, "left alone"},
		"a lost reply, and a forerunner": {givens{of(numbered), doubted, ours, has("tags", fields{executors.IntentTag: "earlier"})}, Wait, "interrupted create"},
		"a lost store":                   {givens{ours}, Recover, ""},

		"the name is in use":               {givens{handMade}, Fail, "external-name: db"},
		"the name is in use, with no tags": {givens{of(untagged), handMade}, Fail, "left alone"},
		"adoption by name":                 {givens{annotated, handMade}, Adopt, ""},
		"adoption by overwriting":          {givens{wants("overwrite", true), handMade}, Adopt, ""},
		"the name passed to a rival":       {givens{settled, theirs, wants("size", 2)}, Fail, "now belongs"},
		"the name passed to a successor":   {givens{settled, handMade, func(f *Facts) { f.Found.ExternalName = "other" }}, Fail, "now belongs"},

		"a read lags a create":  {givens{created, after(14 * time.Second)}, Wait, "lagging"},
		"a read lags an update": {givens{settled, wants("size", 2), sent, missing}, Wait, "lagging"},
		"it has vanished":       {givens{settled, missing}, Forget, ""},

		"at rest":                         {givens{settled}, Rest, ""},
		"an undeclared field moved":       {givens{settled, has("rules", []any{"a"})}, Rest, ""},
		"an edit":                         {givens{settled, wants("size", 2)}, Update, ""},
		"a new password":                  {givens{settled, func(f *Facts) { f.PasswordChanged = true }}, Update, ""},
		"an edit that may not be sent":    {givens{settled, wants("size", 2), only("Observe", "Create")}, Rest, ""},
		"an edit while the cloud is busy": {givens{settled, wants("size", 2), phase(executors.Modifying)}, Wait, "modifying"},
		"an edit of a fixed field":        {givens{settled, wants("size", 2), wants("zone", "b")}, Stall, "forProvider.zone"},
		"an update has yet to show":       {givens{settled, wants("size", 2), sent}, Wait, "to show the update"},
		"an update never shows":           {givens{settled, wants("size", 2), sent, after(time.Minute)}, Fail, "still differ: size"},
		"an update is undone by someone":  {givens{settled, wants("size", 2), sent, alerted}, Update, ""},
		"another edit follows an update":  {givens{settled, wants("size", 2), sent, wants("size", 3)}, Update, ""},
		"a tag is withdrawn":              {givens{settled, team, sent, noTags, has("tags", fields{"team": "a"})}, Update, ""},
		"a tag is withdrawn as reads lag": {givens{settled, team, sent, noTags}, Wait, "team"},
		"a withdrawn tag never shows":     {givens{settled, team, sent, noTags, after(time.Minute)}, Rest, ""},
		"a withdrawn tag is gone":         {givens{settled, team, sent, noTags, has("tags", fields{"team": "a"}), sent, ours}, Rest, ""},

		"delete":                            {givens{settled, deleting}, Delete, ""},
		"delete an orphan":                  {givens{settled, deleting, orphan}, Release, ""},
		"delete without the policy":         {givens{settled, deleting, only("Observe", "Create", "Update")}, Release, ""},
		"delete what was never made":        {givens{deleting}, Release, ""},
		"delete what was never adopted":     {givens{annotated, handMade, deleting}, Release, ""},
		"delete what passed to a rival":     {givens{settled, theirs, deleting}, Release, ""},
		"delete while reads lag a create":   {givens{created, deleting}, Wait, ""},
		"delete as reads show a forerunner": {givens{doubted, handMade, deleting}, Wait, "another resource"},
		"the same, after a clean create":    {givens{created, theirs, deleting}, Wait, "another resource"},
		"delete after a lost reply":         {givens{doubted, deleting}, Wait, ""},
		"delete, with protection lifted":    {givens{settled, has("protected", true), wants("protected", false), deleting}, Update, ""},
		"protection is not lifted unasked":  {givens{settled, has("protected", true), wants("size", 2), deleting}, Delete, ""},
		"a delete is under way":             {givens{settled, deleting, phase(executors.Deleting)}, Wait, "deleting"},
		"a delete never shows":              {givens{settled, deleting, sent, after(time.Minute)}, Fail, "still there"},
		"a delete is done":                  {givens{settled, deleting, sent, missing}, Release, ""},
	} {
		facts := Facts{Now: noon, Kind: named, Policies: everything, Owner: me, Want: fields{"size": 1}}
		for _, apply := range c.givens {
			apply(&facts)
		}
		if got := Plan(facts); got.Action != c.want || !strings.Contains(got.Message, c.says) {
			t.Errorf("%s: got %s %q, want %s %q", name, got.Action, got.Message, c.want, c.says)
		}
	}
}
