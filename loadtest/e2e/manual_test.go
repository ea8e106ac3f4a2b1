package e2e

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kedge/kedge/internal/cli"
)

func TestManualLinksResolve(t *testing.T) {
	t.Parallel()
	pages := readManual(t)
	check := func(source, target, anchor string) {
		if _, err := os.Stat(path.Join(checkout, target)); err != nil {
			t.Errorf("%s names %s, which does not exist", source, target)
		} else if anchor != "" && !slices.Contains(pages[target].anchors, anchor) {
			t.Errorf("%s names %s#%s, which is no heading there", source, target, anchor)
		}
	}
	linked := map[string]bool{"README.md": true}
	for _, page := range pages {
		for _, link := range page.links {
			switch file, anchor, _ := strings.Cut(link, "#"); {
			case file == "":
				check(page.path, page.path, anchor)
			case !strings.Contains(file, "://"):
				target := path.Join(path.Dir(page.path), file)
				linked[target] = true
				check(page.path, target, anchor)
			}
		}
	}
	for name := range pages {
		if !linked[name] && strings.HasPrefix(name, "docs/") {
			t.Errorf("no page links to %s", name)
		}
	}

	mention := regexp.MustCompile(`(?:^|[^\w/])(?:\.\./)*(docs/[\w/-]+\.md)(?:#([\w-]+))?`)
	for _, source := range checkoutFiles(t, regexp.MustCompile(`^deploy/|\.(go|work|ya?ml|sh|tf|html)$`)) {
		for _, found := range mention.FindAllStringSubmatch(string(must(os.ReadFile(path.Join(checkout, source)))), -1) {
			check(source, found[1], found[2])
		}
	}
}

var (
	hereDocument = regexp.MustCompile(`(?ms)<<'?END'?$(.*?)^END$`)
	// kedgeCall finds kedge where a shell would take it for a command, and its words up to an operator or a comment.
	kedgeCall  = regexp.MustCompile(`(?m)(?:^|[|;&(]) *(?:(?:\$|until|sudo|\w+=\S*) +)*kedge +([^|;&()<>#\n]+)`)
	quotedWord = regexp.MustCompile(`"[^"]*"|'[^']*'`)
)

func TestManualNamesCommandsAndFlagsThatExist(t *testing.T) {
	t.Parallel()
	known, calls := helpTexts{}, 0
	for _, page := range readManual(t) {
		texts := page.spans
		for _, block := range page.blocks {
			if block.language == "sh" {
				texts = append(texts, strings.ReplaceAll(hereDocument.ReplaceAllString(block.text, ""), "\\\n", " "))
			} else if strings.HasPrefix(block.text, "$ ") {
				texts = append(texts, regexp.MustCompile(`(?m)^\$ .*`).FindAllString(block.text, -1)...)
			}
		}
		for _, call := range kedgeCall.FindAllStringSubmatch(strings.Join(texts, "\n"), -1) {
			calls++
			if err := known.check(t, strings.Fields(quotedWord.ReplaceAllString(call[1], "TEXT"))); err != nil {
				t.Errorf("%s: kedge %s: %v", page.path, call[1], err)
			}
		}
	}
	if calls == 0 {
		t.Error("found no command in the manual")
	}
}

// helpTexts holds what --help prints, by command.
type helpTexts map[string]string

func (h helpTexts) of(t *testing.T, command []string) string {
	name := strings.Join(command, " ")
	if h[name] == "" {
		var out buffer
		cli.Run(t.Context(), slices.Concat(command, []string{"--help"}), cli.Streams{Out: &out, Err: &out})
		h[name] = out.String()
	}
	return h[name]
}

// check takes a word in capitals for a placeholder.
func (h helpTexts) check(t *testing.T, words []string) error {
	depth := 0
	for ; depth < len(words) && words[depth][0] >= 'a'; depth++ {
		_, commands, has := strings.Cut(h.of(t, words[:depth]), "Available Commands:")
		if !has {
			break
		}
		if !strings.Contains(commands, "\n  "+words[depth]+" ") {
			return fmt.Errorf("there is no command %s", words[depth])
		}
	}
	_, flags, _ := strings.Cut(h.of(t, words[:depth]), "\nFlags:")
	for _, word := range words[depth:] {
		flag, _, _ := strings.Cut(strings.Trim(word, "[]"), "=")
		if len(flag) > 1 && flag[0] == '-' && !regexp.MustCompile(`(?m)^ +(-\w, )?`+regexp.QuoteMeta(flag)+`[, ]`).MatchString(flags) {
			return fmt.Errorf("there is no flag %s", flag)
		}
	}
	return nil
}

func TestManualManifestsAreValid(t *testing.T) {
	t.Parallel()
	separator, complete := regexp.MustCompile(`(?m)^---$`), regexp.MustCompile(`(?m)^apiVersion:`)
	// What a shell would fill in becomes a word that is also base64.
	expansion := regexp.MustCompile(`\$\(.*\)|\$[A-Z_]+`)
	validated := 0
	for _, page := range readManual(t) {
		var manifests []string
		for _, block := range page.blocks {
			texts := map[string][]string{"yaml": {block.text}}[block.language]
			for _, found := range hereDocument.FindAllStringSubmatch(block.text, -1) {
				texts = append(texts, expansion.ReplaceAllString(found[1], "word"))
			}
			for _, document := range separator.Split(strings.Join(texts, "\n---\n"), -1) {
				if complete.MatchString(document) && block.mark != notValidated {
					manifests = append(manifests, document)
				}
			}
		}
		if validated += len(manifests); len(manifests) == 0 {
			continue
		}
		// Pages may use the example's kind without defining it.
		var out buffer
		input := strings.NewReader(strings.Join(append(manifests, example("definition"), example("composition")), "\n---\n"))
		if cli.Run(t.Context(), []string{"validate", "-f", "-"}, cli.Streams{In: input, Out: &out, Err: &out}) != 0 {
			t.Errorf("%s:\n%s", page.path, out.String())
		}
	}
	if validated == 0 {
		t.Error("found no manifest in the manual")
	}
}
