package e2e

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/russross/blackfriday/v2"
)

const checkout = "../.."

// markdown is what the tests need of one page of the manual.
type markdown struct {
	// path starts at the top of the checkout.
	path    string
	anchors []string
	links   []string
	// tabled holds the links that are in a table.
	tabled []string
	spans  []string
	blocks []codeBlock
}

// codeBlock is a fenced block. A comment just above it, as in <!-- shows: Ready -->, gives it a mark
// that readers do not see.
type codeBlock struct {
	language, text string
	mark, detail   string
}

// The marks, with the detail that each needs.
const (
	notRun       = "not run"       // why the guides' test cannot run it
	notValidated = "not validated" // why kedge would refuse its manifests
	exits        = "exits 1 with"  // a text that it prints as it fails
	shows        = "shows"         // a text that it prints, sooner or later; it is repeated until then
)

var (
	markPattern = regexp.MustCompile(`^<!-- (` + notRun + `|` + notValidated + `|` + exits + `|` + shows + `): (.+) -->$`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

func readMarkdown(t *testing.T, name string) markdown {
	t.Helper()
	page := markdown{path: name}
	parser := blackfriday.New(blackfriday.WithExtensions(blackfriday.FencedCode | blackfriday.Tables | blackfriday.NoIntraEmphasis | blackfriday.SpaceHeadings))
	var next codeBlock
	inTable := false
	parser.Parse(must(os.ReadFile(path.Join(checkout, name)))).Walk(func(node *blackfriday.Node, entering bool) blackfriday.WalkStatus {
		literal := string(node.Literal)
		switch kind := node.Type; {
		case kind == blackfriday.Table:
			inTable = entering
		case !entering:
		case kind == blackfriday.Heading:
			page.anchors = append(page.anchors, anchorOf(node))
		case kind == blackfriday.Link || kind == blackfriday.Image:
			if page.links = append(page.links, string(node.Destination)); inTable {
				page.tabled = append(page.tabled, string(node.Destination))
			}
		case kind == blackfriday.Code:
			page.spans = append(page.spans, strings.ReplaceAll(literal, "\n", " "))
		case kind == blackfriday.CodeBlock:
			next.language, next.text = string(node.Info), literal
			page.blocks, next = append(page.blocks, next), codeBlock{}
		case strings.HasPrefix(literal, "<!--"):
			mark := markPattern.FindStringSubmatch(literal)
			if mark == nil || node.Next == nil || node.Next.Type != blackfriday.CodeBlock {
				t.Fatalf("%s: %s is no mark above a block of code", name, literal)
			}
			next.mark, next.detail = mark[1], mark[2]
		}
		return blackfriday.GoToNext
	})
	return page
}

// anchorOf spells a heading as GitHub does in a link.
func anchorOf(heading *blackfriday.Node) string {
	var title strings.Builder
	heading.Walk(func(node *blackfriday.Node, _ bool) blackfriday.WalkStatus {
		title.Write(node.Literal)
		return blackfriday.GoToNext
	})
	return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title.String()), ""), " ", "-")
}

// checkoutFiles lists the files whose names match. It does without git, which a plain test may not need.
func checkoutFiles(t *testing.T, names *regexp.Regexp) (files []string) {
	t.Helper()
	err := fs.WalkDir(os.DirFS(checkout), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules" || entry.Name() == "testdata"):
			return fs.SkipDir
		case !entry.IsDir() && names.MatchString(name):
			files = append(files, name)
		}
		return nil
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("found no file that matches %s: %v", names, err)
	}
	return files
}

func readManual(t *testing.T) map[string]markdown {
	t.Helper()
	pages := map[string]markdown{}
	for _, name := range checkoutFiles(t, regexp.MustCompile(`^(README|(docs|deploy|examples)/.*)\.md$`)) {
		pages[name] = readMarkdown(t, name)
	}
	return pages
}
