//go:build conformance

package e2e

import (
	"context"
	"fmt"
	"html"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	cdpnetwork "github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/sandbox"
)

// tab is Chromium on a console. The test fails if a page breaks its content security policy,
// throws, or asks anything of another origin.
type tab struct {
	t      testing.TB
	ctx    context.Context
	origin string
}

func openTab(t *testing.T, origin string) *tab {
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatalf("the console's tests need Chromium: %v", err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.WindowSize(1280, 900),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	allocator, endAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, endTab := chromedp.NewContext(allocator)
	messages, requests := chromedp.Console(ctx), chromedp.Events(ctx, cdpnetwork.RequestWillBeSent)
	var watching sync.WaitGroup
	var asked int
	watching.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			// The network's entries are a page's own status, such as the 401 of one signed out.
			if message.Source != "network" && (message.IsException() || message.Type == "error" || message.Source == "security") {
				t.Errorf("the browser says: %s", message)
			}
		}
	})
	watching.Go(func() {
		for request, err := range requests {
			if err != nil {
				return
			}
			if asked++; !strings.HasPrefix(request.Request.URL, origin+"/") {
				t.Errorf("a page asked for %s", request.Request.URL)
			}
		}
	})
	t.Cleanup(func() {
		endTab()
		endAllocator()
		watching.Wait()
		expect(t, "whether requests were watched", asked > 0, true)
	})
	return &tab{t: t, ctx: ctx, origin: origin}
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatalf("%v, on the page:\n%s", err, b.eval("document.body.innerText"))
	}
}

// follow takes steps that lead to another page, and waits for it.
func (b *tab) follow(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	if _, err := chromedp.RunResponse(ctx, steps...); err != nil {
		b.t.Fatalf("%v, on the page:\n%s", err, b.eval("document.body.innerText"))
	}
}

func (b *tab) click(selector string) {
	b.t.Helper()
	b.follow(chromedp.Click(chromedp.CSS(selector)))
}

func (b *tab) visit(path string) { b.do(chromedp.Navigate(b.origin + path)) }

func (b *tab) eval(expression string) string {
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		return err.Error()
	}
	return value
}

// sees waits for an element to show some texts, which may take a live update.
func (b *tab) sees(selector string, texts ...string) {
	b.t.Helper()
	eventually(b.t, selector, func() error {
		shown := b.eval("document.querySelector(" + strconv.Quote(selector) + ")?.innerText")
		for _, text := range texts {
			if !strings.Contains(shown, text) {
				return fmt.Errorf("%q is missing from:\n%s\non the page:\n%s", text, shown, b.eval("document.body.innerText"))
			}
		}
		return nil
	})
}

func TestConsoleInChromium(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{}, withConsole, withoutSweeps)
	s.applyDatabasePlatform()
	s.apply(c.feed(), group("web"), fmt.Sprintf(databaseClaim, "orders", "small"))
	b := openTab(t, s.running.ConsoleURL)
	s.settled("database/shop/orders")
	const refusal = "No capacity for db.m6g.large " + hostileText
	c.refuse("ModifyDBInstance", http.StatusBadRequest, "InvalidParameterCombination", saying(html.EscapeString(refusal)))
	s.apply(fmt.Sprintf(databaseClaim, "orders", "large"))
	c.openSSH(s.externalName("securitygroup/web"))
	s.shows("database/shop/orders", "No capacity")
	s.drift("securitygroup/web", 1, drift.Repaired)

	walk := func(name string, run func()) stage {
		return stage{name, func() {
			b.t = s.t
			run()
		}}
	}
	runStages(t, &s.user, []stage{
		walk("a link signs in", func() {
			b.visit("/drift")
			b.sees("h1", "Sign in from your terminal")
			b.do(chromedp.Navigate(s.loginLink()))
			expect(s.t, "the address, and the cookies that a script sees", b.eval("location.href + document.cookie"), b.origin+"/")
		}),
		walk("from a failing claim to its cloud error", func() {
			b.sees("#attention", "orders", "Database in shop")
			b.click("#attention a.name")
			b.sees("#cause", "Root cause: Instance orders-", "InvalidParameterCombination", refusal)
			b.sees("#tree", "XDatabase", "SecurityGroup", "Instance")
			b.click("#cause a")
			b.sees("#fields .differs", "instanceClass", "db.m6g.large", "db.t4g.small")
			b.click(`#tabs a[href$="reconciles"]`)
			b.sees("#writes", refusal)
			b.sees("#passes", refusal)
			b.click("#passes a.bad")
			b.sees("#cause", "First error", "ModifyDBInstance", refusal)
			expect(s.t, "markup from the error", b.eval("document.querySelectorAll('main img, main script').length"), 0)
		}),
		walk("from a drift to its actor and trace", func() {
			b.click(`nav a[href="/drift"]`)
			b.sees(".moment", "web", "meddler", "fromPort: 22", "Repaired", "lived", "found by audit event")
			b.click(".moment a.name")
			b.sees("#actor", "meddler")
			b.click("#trace")
			b.sees("#waterfall", "RevokeSecurityGroupIngress")
			b.do(chromedp.Click(`//summary[contains(., "RevokeSecurityGroupIngress")]`))
			b.sees(".span[open]", "request")
			b.do(chromedp.Click(chromedp.CSS(".fold > summary")))
			expect(s.t, "whether a folded span shows", b.eval("document.querySelector('.fold .span').checkVisibility()"), false)
		}),
		walk("by keyboard", func() {
			b.follow(chromedp.KeyEvent("go"))
			// KeyEvent would send the character apart from its key, where no page can stop it being typed.
			must(chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "/", Text: "/"}))
			b.follow(chromedp.KeyEvent("web" + kb.Enter))
			b.sees(".head", "1 result")
			b.follow(chromedp.KeyEvent("j" + kb.Enter))
			b.sees("h1", "web")
			for tabs := 0; b.eval("document.activeElement.innerText") != "Hold…" && tabs < 20; tabs++ {
				b.do(chromedp.KeyEvent(kb.Tab))
			}
			b.do(chromedp.KeyEvent(kb.Enter + kb.Tab + kb.Tab + "hot"))
			expect(s.t, "the field in focus", b.eval("document.activeElement.name"), "reason")
		}),
		walk("a live update keeps the focus and what is typed", func() {
			s.apply(managed("ec2", "SecurityGroup", "name: web", strings.Replace(https, "{ingress", "{tags: {team: payments}, ingress", 1)))
			b.sees("#fields", "payments")
			b.follow(chromedp.KeyEvent("fix" + kb.Enter))
			b.sees("form.callout", "Held until", "hotfix")
			b.click("form.callout button")
			b.sees("#notice", "no longer held")
		}),
		walk("the theme lasts", func() {
			const colour = "getComputedStyle(document.body).backgroundColor"
			before := b.eval(colour)
			b.do(chromedp.KeyEvent("t"))
			b.visit("/")
			expect(s.t, "whether the colour changed", b.eval(colour) != before, true)
		}),
		walk("no page is wider than a phone", func() {
			b.do(chromedp.EmulateViewport(360, 740))
			record := s.drifts("securitygroup/web")[0]
			for _, path := range []string{
				"/", "/search", "/drift", "/drift/" + record.ID, "/traces/" + record.TraceID, "/objects/Database.platform.example.org/shop/orders",
				"/objects/SecurityGroup.ec2.aws.upbound.io/web",
			} {
				b.visit(path)
				expect(s.t, "what sticks out of "+path, b.eval("document.documentElement.scrollWidth - document.documentElement.clientWidth"), 0)
			}
		}),
		walk("without the script", func() {
			must(chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}))
			b.visit("/search?q=web")
			b.click("#results a.name")
			b.click("#read button")
			b.sees("#notice", "as declared")
			b.click(`form[action="/logout"] button`)
			b.sees("body", "You have signed out", "Sign in from your terminal")
		}),
	})
}

func TestConsoleScriptTypeChecks(t *testing.T) {
	t.Parallel()
	output, err := exec.Command("tsc", "--noEmit", "--allowJs", "--checkJs", "--strict", "--target", "es2024", "--lib", "es2024,dom,dom.iterable",
		"../../services/internal/console/assets/console.js").CombinedOutput()
	if err != nil {
		t.Errorf("tsc: %v\n%s", err, output)
	}
}
