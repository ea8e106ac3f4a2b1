package composer_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kedge/kedge/internal/composer"
	"github.com/kedge/kedge/internal/model"
)

func templateStep(name, text string) string {
	return fmt.Sprintf("{step: %s, functionRef: {name: function-go-templating}, input: {source: Inline, inline: {template: %q}}}", name, text)
}

func templated(text string) string { return "pipeline: [" + templateStep("first", text) + "]" }

const (
	statusIs = "apiVersion: example.org/v1\nkind: XApp\nstatus:\n  "
	metaKind = "apiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1\nkind: "
	thingIt  = "apiVersion: example.org/v1\nkind: Thing\nmetadata:\n  annotations:\n    {{ setResourceNameAnnotation `it` }}\n"
)

func TestTemplateFunctions(t *testing.T) {
	in := given(t, "size: 2, tags: {b: 1, a: 2, c: 3}", "metadata: {name: db}, "+isReady)
	in.Now = time.Date(2030, 5, 6, 7, 0, 0, 0, time.FixedZone("", 3600))
	for text, want := range map[string]string{
		`{{ .observed.composite.resource.spec.size | typeOf }} {{ .nothing }} {{ .input.source }}`:                              "int64 <no value> Inline",
		`{{ $t := (getCompositeResource .).spec.tags }}{{ keys $t }} {{ values $t }}`:                                           "[a b c] [2 1 3]",
		`{{ (getComposedResource . "it").metadata.name }} {{ empty (getComposedResource . "no") }}`:                             "db true",
		`{{ (getComposedConnectionDetails . "it").password | b64dec | len }}`:                                                   "7",
		`{{ (getResourceCondition "Ready" .observed.resources.it).Status }}`:                                                    "True",
		`{{ (getResourceCondition "Ready" .observed.resources.no).Status }}`:                                                    "Unknown",
		`{{ now }} {{ date "15" now }} {{ dateInZone "15" 0 "Asia/Tokyo" }} {{ date "2006" "?" }}`:                              "2030-05-06 06:00:00 +0000 UTC 06 09 2030",
		`{{ toDate "2006" "2029" | durationRound }} {{ now | dateModify "-1h" | ago }}`:                                         "1y 1h0m0s",
		`{{ now.Format "2006" }} {{ "01" | now.Format }} {{ (semver "1.2.3").Minor }}`:                                          "2030 05 2",
		`{{ eq .nothing nil }} {{ 2 | eq .observed.composite.resource.spec.size }} {{ ne (add 1) 1 }}`:                          "true true false",
		`{{ range $i, $n := until 9 }}{{ if eq $n 1 }}{{ continue }}{{ else if eq $n 3 }}{{ break }}{{ end }}{{ $i }}{{ end }}`: "02",
		`{{ range list }}a{{ else }}b{{ end }}{{ range 2 }}{{ . }}{{ end }}`:                                                    "b01",
		`{{ define "a" }}({{ . }}){{ end }}{{ template "a" }}{{ template "a" 1 }}{{ include "a" 2 }}`:                           "(<no value>)(1)(2)",
		`{{ $a := dict "x" (dict "k" 1) }}{{ merge $a $a (dict "y" 2) | toJson }}`:                                              `{"x":{"k":1},"y":2}`,
		`{{ (fromYaml "a: [1]").a | toYaml | trim }} {{ printf "%03d|%*s" 7 2 "a" }} {{ seq 3 }}`:                               "- 1 007| a 1 2 3",
	} {
		if got := render(t, templated(statusIs+"got: |-\n    "+text), in).Status["got"]; got != want {
			t.Errorf("%s\ngot  %v\nwant %s", text, got, want)
		}
	}
}

func TestTemplateMetaKindsAndReadiness(t *testing.T) {
	out := render(t, templated(strings.Join([]string{
		thingIt + "    gotemplating.fn.crossplane.io/ready: 'False'",
		"apiVersion: example.org/v1\nkind: XApp\nmetadata: {annotations: {gotemplating.fn.crossplane.io/ready: 'True'}}",
		metaKind + "CompositeConnectionDetails\ndata: {user: {{ b64enc `ada` }}}",
		metaKind + "ClaimConditions\nconditions: [{type: Warm, status: 'True', reason: Sun, target: CompositeAndClaim}]",
		metaKind + "Context\ndata: {a: {b: 1}}",
		`{"apiVersion": "example.org/v1", "kind": "XApp", "status": {"a": 1}} {"apiVersion": "example.org/v1", "kind": "XApp", "status": {"b": 2}}`,
	}, "\n---\n")), given(t, ""))
	wantFields(t, out.Context, "a: {b: 1}")
	wantFields(t, out.Status, "a: 1, b: 2")
	wantText(t, fmt.Sprintf("%v %v %s %v", out.Ready, out.Unready, out.Connection, out.Conditions), "true [it] map[user:ada] [{Warm True Sun  true}]")
}

func TestTemplateFromTheEnvironment(t *testing.T) {
	const spec = "pipeline: [{step: a, functionRef: {name: function-go-templating}, input: {source: Environment, environment: {key: text}}}]"
	in := given(t, "")
	_, err := compile(t, spec).Render(t.Context(), in)
	wantText(t, err, `environment.key: step "a": the environment has no string under "text"`)
	in.Context = map[string]any{"apiextensions.crossplane.io/environment": map[string]any{"text": statusIs + "a: {{ add 1 2 }}"}}
	wantFields(t, render(t, spec, in).Status, "a: 3")
}

func TestTemplatesCannotChangeTheirInput(t *testing.T) {
	const text = `{{ $spec := .observed.composite.resource.spec }}` + statusIs + `size: {{ $spec.size }}
		{{- $_ := set $spec "size" 9 }}{{ $_ := unset .observed.resources.it.resource "status" }}{{ $_ := set .input "source" 1 }}{{ $_ := set .context "a" 1 }}`
	in := given(t, "size: 2", isReady)
	program := compile(t, "pipeline: ["+templateStep("a", text)+", "+templateStep("b", text)+"]")
	var renders sync.WaitGroup
	for range 4 {
		renders.Go(func() {
			if out, err := program.Render(t.Context(), in); err != nil || out.Status["size"] != int64(2) || len(out.Context) > 0 {
				t.Error(out, err)
			}
		})
	}
	renders.Wait()
	if !reflect.DeepEqual(in, given(t, "size: 2", isReady)) {
		t.Errorf("the input became %v", in)
	}
}

// failureOf returns the error of compiling or of rendering.
func failureOf(t *testing.T, spec string, in composer.Input) error {
	t.Helper()
	program, err := composer.Compile(composition(t, spec), nil)
	if err == nil {
		_, err = program.Render(t.Context(), in)
	}
	if _, worded := errors.AsType[model.Problems](err); !worded {
		t.Errorf("got %v, want Problems", err)
	}
	return err
}

func TestTemplateErrorsSayWhere(t *testing.T) {
	const password = `(.observed.resources.it.connectionDetails.password | b64dec)`
	inline := func(input string) string {
		return "pipeline: [{step: first, functionRef: {name: function-go-templating}, input: {" + input + "}}]"
	}
	for spec, want := range map[string]string{
		templated("\n{{ nothing }}"):                                                 `spec.pipeline[0].input.inline.template: step "first": template line 2: function "nothing" not defined`,
		templated(`{{ env "HOME" }}`):                                                "env is not available",
		templated(`{{ expandenv "" }}`):                                              "expandenv is not available",
		templated(`{{ getHostByName "" }}`):                                          "getHostByName is not available",
		templated("\n\n{{ randInt 1 }}"):                                             "template line 3: at <randInt>: wrong number of args for randInt: want 2",
		templated("{{ fail " + password + " }}"):                                     "error calling fail: (secret)",
		templated("{{ range `private` }}{{ end }}"):                                  "range can't iterate over (value not shown)",
		templated("{{ eq .observed .desired }}"):                                     "at <eq (.observed) (.desired)>: error calling eq: non-comparable type (value not shown)",
		templated("{{ include `b` . }}"):                                             "there is no template of that name",
		templated(thingIt + "spec: a: b"):                                            `resource "it", from line 1 of the output: is not valid YAML near line 6 of the output: mapping values`,
		templated("a: *{{ " + password + " }}"):                                      "alias or number that cannot be read",
		templated("---\n\n--- {{- `a` }}"):                                           "line 3 of the output has text after ---",
		templated("{{ dict }}"):                                                      "is a string, and must be an object",
		templated(thingIt + "    a: 1"):                                              "metadata.annotations[a] must be a string",
		templated(thingIt + "  labels: {a: 1}"):                                      `spec.pipeline[0]: step "first": resource "it": metadata.labels.a must be a string`,
		templated(metaKind + "Other"):                                                "are ClaimConditions, CompositeConnectionDetails",
		inline("source: FileSystem"):                                                 "put the files' text in inline.templates",
		inline("source: Inline"):                                                     "needs template or templates",
		templated(strings.SplitN(thingIt, "\n", 2)[1]):                               `resource "it": apiVersion is required`,
		templated(metaKind + "ClaimConditions\nconditions: [{type: Ready}]"):         "the type Ready is reserved",
		templated(thingIt + "    gotemplating.fn.crossplane.io/ready: maybe"):        `must be "True", "False" or "Unspecified"`,
		templated("{{ include `a` . }}\n{{ define `a` }}\n{{ fail `no` }}{{ end }}"): "template line 3: at <fail `no`>",
		inline(`source: Inline, options: [missingkey=error], inline: {templates: ["#\n#", "#\n{{ .a }}"]}`): `inline.templates[1]: step "first": template line 2: at <.a>: map has no entry`,
	} {
		wantText(t, failureOf(t, spec, given(t, "", "")), want)
	}
}

func TestRunawayTemplatesMeetALimit(t *testing.T) {
	const (
		work, data, large = "operations", "limit of 128 MiB", "a value is larger than the limit of 8 MiB"
		itself, calls     = "holds itself", "call each other deeper"

		loop    = `{{ $d := dict }}{{ $_ := set $d "d" $d }}`
		doubled = `{{ $l := list 1 }}{{ range 80 }}{{ $l = list $l $l }}{{ end }}`
		mega    = `{{ $m := repeat 1000000 "a" }}`
	)
	grow := func(start, next string) string {
		return "{{ $v := " + start + " }}{{ range 999 }}{{ $v = " + next + " }}{{ end }}"
	}
	cases := map[string]string{
		`{{ range 1000000000 }}{{ end }}`: work,
		`{{ define "a" }}{{ if lt . 60 }}{{ template "a" add1 . }}{{ template "a" add1 . }}{{ end }}{{ end }}{{ template "a" 0 }}`: work,
		`{{ until 100000 | uniq }}`:                                       work,
		`{{ repeat 500000 "a: 1\n" | fromYaml }}`:                         work,
		`{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}`:   calls,
		`{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}`: calls,
		`{{ define "a" }}` + strings.Repeat("{{ if 1 }}", 3000) + `{{ template "a" }}` + strings.Repeat("{{ end }}", 3001) + `{{ template "a" }}`: calls,
		mega + `{{ range 9 }}{{ $m }}{{ end }}`:                                                             "output is longer",
		mega + `{{ range 999 }}{{ $_ := trim $m }}{{ end }}`:                                                data,
		`{{ range 99 }}{{ $_ := genPrivateKey "ed25519" }}{{ end }}`:                                        "limit of 32 keys",
		`{{ $l := list }}{{ range 999 }}{{ $l = list $l }}{{ end }}{{ $l }}`:                                itself,
		mega + `a: &a {{ $m }}` + "\n" + `b: [{{ repeat 9999 "*a," }}]`:                                     large,
		`{{ range 1001 }}` + "\n---\n" + strings.Replace(thingIt, "`it`", "(print `r` .)", 1) + `{{ end }}`: "the limit is 1000",
		grow(`"a"`, "cat $v $v"): large, grow(`"a"`, "print $v $v"): large, grow(`"a"`, `replace "a" "aaaa" $v`): large,
		grow("list 1", "concat $v $v"): large, grow(`"\\"`, "quote $v"): large, grow(`"&"`, "html $v $v"): large,
		grow(`"2006-01-02T15:04:05"`, "now.Format (print $v $v)"): large,
	}
	for _, call := range []string{
		"until 1000000000", "untilStep 0 9223372036854775807 9223372036854775806", "seq 1000000000", `repeat 1000000 $m`,
		`indent 1000000000 "a"`, "randAlpha 1000000000", "randBytes 1000000000", `replace "" $m $m`, "join $m (until 9999)", `splitList "" $m`,
		`wrapWith 1 $m $m`, `regexReplaceAll "" $m (trunc 9999 $m)`, `printf "%999999d" (until 9999)`, `printf (repeat 9999 "%[1]s") $m`,
		`printf "%*d" 999999 (until 9999)`,
	} {
		cases[mega+"{{ $_ := "+call+" }}"] = large
	}
	for _, call := range []string{`regexFindAll "a.*b|a"`, `mustRegexSplit "a(.*b)?"`} {
		cases["{{ "+call+` (repeat 200000 "a") -1 }}`] = "limit of 5000000 operations"
	}
	for _, use := range []string{"X", "toJson X", "toYaml X", "deepCopy X", "eq X X", "X | ne X", "dict X 1", "int X", "printf `%v` X", "merge (dict) (dict `a` X)"} {
		cases[loop+"{{ "+strings.ReplaceAll(use, "X", "$d")+" }}"] = itself
		cases[doubled+"{{ "+strings.ReplaceAll(use, "X", "$l")+" }}"] = large
	}
	for text, want := range cases {
		if err := failureOf(t, templated(text), given(t, "")); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.200s\ngot  %.300v\nwant %s", text, err, want)
		}
	}
}

func TestAMergeCannotChaseItsOwnTail(t *testing.T) {
	const text = `{{ range 50 }}{{ $a := dict }}{{ $_ := merge (dict "x" $a "y" $a) (dict "x" (dict "k" $a) "y" $a) }}{{ end }}` + statusIs + "done: true"
	wantFields(t, render(t, templated(text), given(t, "")).Status, "done: true")
}

func TestATemplateStopsWithItsContext(t *testing.T) {
	program, in := compile(t, templated("{{ range 1000000000 }}{{ end }}")), given(t, "")
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if _, err := program.Render(ctx, in); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the context's error", err)
	}
	in.Timeout = time.Millisecond
	_, err := program.Render(t.Context(), in)
	wantText(t, err, `step "first": the render took longer than its limit of 1ms`)
}

func drawn(t *testing.T, text, spec, seed string) map[string]any {
	t.Helper()
	in := given(t, spec)
	in.Seed = []byte(seed)
	return render(t, templated(statusIs+text), in).Status
}

func TestTheSeedDecidesEveryDraw(t *testing.T) {
	for call, pattern := range map[string]string{
		"randAlphaNum 30": `^[A-Za-z0-9]{30}$`, "randAlpha 30": `^[A-Za-z]{30}$`, "randNumeric 30": `^\d{30}$`, "randAscii 30": `^[ -~]{30}$`,
		"randBytes 30": `^[\w+/]{40}$`, "randInt 1000000000 2000000000": `^1\d{9}$`, `shuffle "abcdefghijklmnop"`: `^[a-p]{16}$`,
		"uuidv4": `^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`,
		"list" + strings.Repeat(` (randomChoice "a" "b")`, 40): `^\[[ab ]+\]$`,
	} {
		draw := func(seed string) string { return drawn(t, "v: {{ "+call+" | quote }}", "", seed)["v"].(string) }
		if first := draw("a"); first != draw("a") || first == draw("b") || draw("") == draw("") || !regexp.MustCompile(pattern).MatchString(first) { //nolint:staticcheck // The two calls must differ.
			t.Errorf("%s gave %q, then %q, and %q for another seed", call, first, draw("a"), draw("b"))
		}
	}
	// Were this to change, an upgrade would change every password that was drawn.
	wantFields(t, drawn(t, "v: {{ randAlpha 12 }}", "", "a"), "v: ssvkaqRKFRMy")
}

func TestASkippedDrawShiftsNoOther(t *testing.T) {
	const text = `{{ define "draw" }}{{ randAlpha 20 }}{{ end }}{{ $spec := .observed.composite.resource.spec }}
  a: {{ if $spec.known }}kept{{ else }}{{ include "draw" . }}{{ end }}
  b: {{ include "draw" . }}
  c: {{ if $spec.known }}kept{{ else }}{{ template "draw" }}{{ end }}
  d: {{ template "draw" }}
  {{- range $spec.users }}
  {{ .name }}: {{ if .known }}kept{{ else }}{{ randAlpha 20 }}{{ end }}
  {{- end }}`
	before := drawn(t, text, "users: [{name: ada}, {name: bob}]", "seed")
	after := drawn(t, "edit: {{ randAlpha 20 }}\n  "+text, "known: true, users: [{name: eve}, {name: ada, known: true}, {name: bob, admin: true}]", "seed")
	owners := map[any]string{}
	for name, value := range before {
		owners[value] = name
	}
	for name, value := range after {
		if _, old := before[name]; value != "kept" && (old && owners[value] != name || !old && owners[value] != "") {
			t.Errorf("%s changed, or took another's value:\n%v\n%v", name, before, after)
		}
	}
	if len(owners) != 6 {
		t.Errorf("two draws are the same: %v", before)
	}
}

func TestWhatCannotBeRepeatedIsWarnedOf(t *testing.T) {
	warnings := compile(t, templated("# {{ randAlpha 1 }}\n# {{ now }} {{ now }}\n# {{ bcrypt `a` }}")).Warnings()
	wantText(t, warnings, "template line 2: now differs at every render")
	wantText(t, warnings, "template line 3: bcrypt differs at every render")
	wantText(t, len(warnings), "2")
}

func BenchmarkRenderTemplate(b *testing.B) {
	program := compile(b, templated(`{{ $xr := getCompositeResource . }}{{ range $i := until 10 }}
---
apiVersion: example.org/v1
kind: Thing
metadata:
  annotations:
    {{ setResourceNameAnnotation (printf "thing-%d" $i) }}
spec:
  forProvider:
    region: {{ $xr.spec.region | quote }}
    storage: {{ mul $xr.spec.storage 2 }}
    password: {{ randAlphaNum 20 | quote }}
    tags: {{ toJson $xr.spec.tags }}
{{ end }}`))
	in := given(b, "region: eu-west-1, storage: 20, tags: {team: retail, cost: low}")
	b.ReportAllocs()
	for b.Loop() {
		if out, err := program.Render(b.Context(), in); err != nil || len(out.Resources) != 10 {
			b.Fatal(out, err)
		}
	}
}
