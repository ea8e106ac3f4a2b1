//go:build conformance && screenshots

package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/services"
)

// TestConsoleScreenshots draws every view into the folder $SCREENSHOTS, for a person to look at.
func TestConsoleScreenshots(t *testing.T) {
	folder := os.Getenv("SCREENSHOTS")
	if err := os.MkdirAll(folder, 0o755); err != nil {
		t.Fatalf("set SCREENSHOTS to a folder: %v", err)
	}
	options := sandbox.Options{Latency: 20 * time.Millisecond, ProvisionTime: 200 * time.Millisecond}
	s, c := startOnSandbox(t, options, withConsole, onEveryCloud, func(config *services.Config) {
		config.SweepInterval, config.HealthySweepInterval, config.InstallationID = 15*time.Second, 15*time.Second, "production"
	})
	b := openTab(t, s.running.ConsoleURL)
	shoot := func(name, path string, steps ...chromedp.Action[chromedp.Void]) {
		for _, look := range []struct {
			name, theme string
			width       int64
		}{{"light", "light", 1280}, {"dark", "dark", 1280}, {"narrow", "light", 390}} {
			must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
				Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: look.theme}},
			}))
			b.do(chromedp.EmulateViewport(look.width, 720))
			b.visit(path)
			b.do(steps...)
			if err := os.WriteFile(filepath.Join(folder, name+"-"+look.name+".png"), must(chromedp.Run(b.ctx, chromedp.FullScreenshot(100))), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	shoot("signin", "/")
	b.do(chromedp.Navigate(s.loginLink()))
	shoot("empty", "/")
	shoot("empty-drift", "/drift")

	google, microsoft := sandbox.NewGCP(options), sandbox.NewAzure(options)
	s.apply(c.feed(), reportOnlyGroups, google.Manifests(serveREST(t, google)), microsoft.Manifests(serveREST(t, microsoft)))
	s.applyDatabasePlatform()
	for _, file := range []string{"definitions", "aws", "gcp", "azure"} {
		s.run("apply", "-f", cloudsExample+file+".yaml")
	}
	claims := string(must(os.ReadFile(cloudsExample + "claims.yaml")))
	for team, cloud := range map[string]string{"payments": "aws", "analytics": "gcp", "identity": "azure"} {
		s.apply(strings.ReplaceAll(regexp.MustCompile(`cloud: \w+`).ReplaceAllString(claims, "cloud: "+cloud), "metadata: {", "metadata: {namespace: "+team+", "))
	}
	s.apply(fmt.Sprintf(databaseClaim, "orders", "small"), group("storefront"), group("admin-portal"), managed("ec2", "SecurityGroup", "name: bastion, labels: {drift: report}", https),
		"apiVersion: storage.gcp.upbound.io/v1beta3\nkind: Bucket\nmetadata: {name: receipts}\nspec: {forProvider: {location: EU, publicAccessPrevention: enforced}}",
		"apiVersion: storage.azure.upbound.io/v1beta2\nkind: Account\nmetadata: {name: orderarchive}\nspec: {forProvider: {resourceGroupNameRef: {name: platform}, "+
			"location: West Europe, accountTier: Standard, accountReplicationType: LRS, minTlsVersion: TLS1_2}}")
	const bucket, account = "bucket.storage.gcp.upbound.io/receipts", "account.storage.azure.upbound.io/orderarchive"
	for _, name := range []string{"database.platform.example.org/shop/orders", bucket, account, "kubecluster/payments/apps", "sqldatabase/identity/ledger"} {
		s.settled(name)
	}
	s.run("hold", "securitygroup", "admin-portal", "--for", "2h", "--reason", "Vendor access for the migration")
	for name, actor := range map[string]string{"storefront": "debug-script", "bastion": "dana", "admin-portal": "on-call"} {
		must(c.Do(actor, region, "ec2", "AuthorizeSecurityGroupIngress", url.Values{
			"GroupId": {s.externalName("securitygroup/" + name)}, "IpProtocol": {"tcp"}, "FromPort": {"22"}, "ToPort": {"22"}, "CidrIp": {"0.0.0.0/0"},
		}))
	}
	must(google.Do("intern@example.com", http.MethodPatch, "/storage/v1/b/receipts", `{"iamConfiguration": {"publicAccessPrevention": "inherited"}}`))
	must(microsoft.Do("contractor@example.com", http.MethodPatch, "/resourceGroups/platform/providers/Microsoft.Storage/storageAccounts/orderarchive",
		`{"properties": {"minimumTlsVersion": "TLS1_0"}}`))
	c.refuse("ModifyDBInstance", http.StatusBadRequest, "InsufficientDBInstanceCapacity", saying("There is not enough capacity for db.m6g.large in us-east-1a."))
	s.apply(fmt.Sprintf(databaseClaim, "orders", "large"))
	s.shows("database.platform.example.org/shop/orders", "not enough capacity")
	repaired, left := s.drift("securitygroup/storefront", 1, drift.Repaired), s.drift("securitygroup/bastion", 1, drift.Recorded)
	s.drift(bucket, 1, drift.Repaired)
	s.drift(account, 1, drift.Repaired)
	instance := s.ref(s.only("instance.rds.aws.upbound.io", object.ClaimNameLabel+"=orders"))
	var passes []insight.Reconcile
	eventually(t, "a failed reconcile", func() error {
		passes = must(s.api.Reconciles(t.Context(), instance))
		return equal(len(passes) > 0 && passes[0].Error != "", true)
	})

	claim, resource := "/objects/Database.platform.example.org/shop/orders", "/objects/Instance.rds.aws.upbound.io/"+instance.Name
	shoot("search", "/search")
	shoot("search-none", "/search?q=nothing")
	shoot("claim", claim)
	shoot("history", claim+"?tab=history")
	shoot("events", claim+"?tab=events")
	shoot("resource", resource)
	shoot("reconciles", resource+"?tab=reconciles")
	shoot("held", "/objects/SecurityGroup.ec2.aws.upbound.io/admin-portal", chromedp.Click(chromedp.CSS("#hold summary")))
	shoot("timeline", "/drift")
	shoot("drift-repaired", "/drift/"+repaired.ID)
	shoot("drift-reported", "/drift/"+left.ID)
	shoot("trace-repair", "/traces/"+repaired.TraceID, chromedp.Click(`//summary[contains(., "RevokeSecurityGroupIngress")]`))
	shoot("trace-failed", "/traces/"+passes[0].TraceID)
	shoot("trace-gone", "/traces/"+strings.Repeat("4e", 16), chromedp.KeyEvent("?"))
	shoot("overview", "/")
}
