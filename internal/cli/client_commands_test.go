package cli_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/kedge/kedge/internal/cli"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/sandbox"
)

func vpcManifest(group, metadata, forProvider string) string {
	return fmt.Sprintf("---\napiVersion: ec2.%s/v1beta1\nkind: VPC\nmetadata: {%s}\nspec:\n  forProvider:\n    region: us-east-1\n    %s\n", group, metadata, forProvider)
}

func clusterVPC(metadata string) string {
	return vpcManifest("aws.upbound.io", metadata, "cidrBlock: 10.0.0.0/16")
}

func TestAClaimFromApplyToDelete(t *testing.T) {
	c := liveConsole(t)
	files := "-f " + networkFile + " " + accountFile
	c.run("apply --wait "+files).prints(
		`^compositeresourcedefinition\S+/xnetworks.example.org created$`, `^secret/aws created$`, `^network.example.org/shop created$`,
		`s  VPC/shop-\S+ +Ready$`, `s  Network/shop +Ready$`)
	c.run("apply "+files).prints(`shop unchanged$`).never("created", "configured")

	c.run("get networks").prints(`^NAME +READY +SYNCED +CONNECTION-SECRET +AGE$`, `^shop +True +True +\d+s$`)
	c.run("get managed").prints(`^vpc.ec2.aws.upbound.io/shop-\S+ +True +True +vpc-`, `^$`, `^securitygroup.ec2.aws.upbound.io/`)
	c.run("get claim -A -o wide").prints(`^NAMESPACE +NAME .* AGE +MESSAGE$`, `^default +shop`)
	c.run("get xrd,network -o name").prints(`\Acompositeresourcedefinition\S+\nnetwork.example.org/shop\n\z`)
	c.run("get network/shop -o yaml").prints(`^kind: Network$`).never("managedFields")
	c.run("get network -l team=web -o json").prints(`"kind": "List"`, `"name": "shop"`)
	c.run("get network -l team=other -o json").prints(`"items": \[\]`)
	c.run("get network shop other").fails(`network "other" not found in namespace default`)
	c.run("get netwrk").fails(`did you mean network\?`)
	c.run("describe claim shop").prints(`^State: +Ready$`, `^  Ready +True`, `cidr: 10.0.0.0/16`,
		`^  Network/shop +True +True`, `^  └─ XNetwork/`, `^     ├─ \w+/shop`, `^     └─ \w+/shop`).never("Root cause")

	c.run("delete -f "+accountFile).fails(`account.yaml:1: ProviderConfig default: .* is still used by`, `kept 1 more`)
	c.run("delete "+files).prints(`shop deleted$`, `VPC/shop-\S+ +Gone$`, `^providerconfig\S+ deleted$`, `^secret/aws deleted$`)
	if deletes := c.cloud.Counts().Calls["ec2:DeleteVpc"]; deletes == 0 {
		t.Error("the VPC was left in the cloud")
	}
	c.run("get crossplane,secrets,claim -A -o name").prints(`\A\z`)
	c.run("delete " + files).fails(`network.yaml:3: Network shop: kind: unknown kind`)
	c.run("delete --ignore-not-found " + files).prints(`\A\z`)
}

func TestApplyLocatesWhatIsWrong(t *testing.T) {
	c := liveConsole(t)
	c.pipe(clusterVPC("name: good")+"---\nkind: [", "apply -f -").fails(`<stdin>:\d+: `, `nothing was applied`)
	c.run("get vpc -o name").prints(`\A\z`)

	c.pipe(vpcManifest("aws.upbound.io", "name: typo", "cidrBlok: 10.0.0.0/16")+
		strings.Replace(clusterVPC("name: kind"), "VPC", "Subnett", 1)+
		clusterVPC("name: 12")+clusterVPC("name: a/b")+clusterVPC("")+
		clusterVPC("name: good, namespace: ignored")+clusterVPC("generateName: made-"), "apply -f -").fails(
		`^<stdin>:8: VPC typo: spec.forProvider.cidrBlok: .*cidrBlock`,
		`^<stdin>:11: Subnett kind: kind: .*did you mean Subnet\?`,
		`^<stdin>:20: VPC: metadata.name: must be text`,
		`^<stdin>:28: VPC a/b: metadata.name: `,
		`^<stdin>:36: VPC: metadata.name: `)
	c.run("get vpcs").prints(`^good `, `^made-\w+ `)

	c.pipe(clusterVPC("name: good, labels: {a: b}"), "apply -f -").prints(`good configured$`)
	c.pipe(vpcManifest("aws.m.upbound.io", "name: x, namespace: prod", "cidrBlock: 10.0.0.0/16"), "apply -n test -f -").
		fails(`metadata.namespace: is "prod", but --namespace is "test"`)

	spelled := "apiVersion: rds.aws.upbound.io/v1beta1\nkind: Instance\nmetadata: {name: db}\nspec:\n  forProvider:\n    instanceClass: db.t3.micro\n    masterUsername: me\n"
	if warned := c.pipe(spelled, "apply -f -").prints(`db created$`).err; !strings.HasPrefix(warned, "warning: <stdin>:7: Instance db: spec.forProvider.masterUsername: ") {
		t.Errorf("the warning was %q", warned)
	}
}

func TestWaitSaysWhyItEnded(t *testing.T) {
	c := liveConsole(t)
	waiting := c.start("apply --wait -f " + networkFile)
	waiting.reaches(`VPC/\S+ +Waiting for ProviderConfig`)
	waiting.interrupt()
	waiting.reaches(`stopped waiting`)
	waiting.reaches(`^  VPC/\S+ Waiting for ProviderConfig`)
	waiting.endsWith(1)
	c.run("apply --wait --timeout 1ms -f " + networkFile).fails(`gave up waiting after 1ms`)
	c.run("describe network shop").prints(`\ARoot cause: +VPC/shop-\S+ Waiting for ProviderConfig`)

	c.run("apply -f " + accountFile).prints()
	c.pipe(vpcManifest("aws.upbound.io", "name: bad", "cidrBlock: 10.0.0.0/2"), "apply --wait -f -").
		fails(`nothing more will happen`, `^  VPC/bad: Stalled: .*10.0.0.0/2`)
	c.pipe(clusterVPC("name: bad"), "apply --wait -f -").prints(`configured$`, `VPC/bad +Ready$`)
}

func TestWaitOutlastsARestart(t *testing.T) {
	c := liveConsole(t)
	waiting := c.start("apply --wait -f " + networkFile)
	waiting.reaches(`VPC/\S+ +Waiting`)
	if err := c.server.Stop(); err != nil {
		t.Fatal(err)
	}
	waiting.reaches(`server +Away`)
	c.run("get vpc").fails(`cannot reach the kedge server at https://127.0.0.1`, "start `kedge serve`")
	c.startServer(strings.TrimPrefix(c.server.APIURL, "https://"))
	c.run("apply -f " + accountFile).prints()
	waiting.reaches(`Network/shop +Ready$`)
	waiting.endsWith(0)
}

func TestKindsThatShareAName(t *testing.T) {
	c := liveConsole(t)
	team := func(metadata string) string {
		return vpcManifest("aws.m.upbound.io", metadata, "cidrBlock: 10.0.0.0/16")
	}
	c.pipe(team("name: main"), "apply -f -").prints()
	c.run("get vpc").prints(`^main `)
	c.pipe(clusterVPC("name: main")+clusterVPC("name: other"), "apply -f -").prints()
	c.run("get vpc main").prints(`^vpc.ec2.aws.upbound.io/main `).prints(`^vpc.ec2.aws.m.upbound.io/main `)

	c.run("delete vpc other main").fails(`vpc "main" is ambiguous, so nothing was deleted; say vpc.ec2.\S+/main or vpc.ec2.\S+/main`)
	c.run("delete vpc other -n web").fails(`vpc "other" not found in namespace web`)
	c.run("delete vpc").fails(`say which vpc`)
	c.run("delete vpc nothing --ignore-not-found").prints(`\A\z`)
	c.run("delete vpc.ec2.aws.upbound.io/main vpc/other").prints(`main deleted$`, `other deleted$`, `Gone$`)
	c.run("get vpc -o name").prints(`\Avpc.ec2.aws.m.upbound.io/main\n\z`)

	t.Setenv("KEDGE_DATA_DIR", c.dataDir)
	for typed, want := range map[string]string{"get vp": "vpc vpcs", "describe vpc ": "main", "delete vpc/m": "vpc/main", "get vpc main ": ""} {
		var out strings.Builder
		cli.Run(t.Context(), strings.Split("__complete "+typed, " "), cli.Streams{Out: &out, Err: &strings.Builder{}})
		if offers, _, _ := strings.Cut(out.String(), ":"); strings.Join(strings.Fields(offers), " ") != want {
			t.Errorf("%q completes to %q, want %q", typed, offers, want)
		}
	}
}

func TestSecretValuesShowOnlyAsData(t *testing.T) {
	c := liveConsole(t)
	c.run("apply -f " + accountFile).prints()
	encoded := regexp.MustCompile(`credentials: (\S+)`).FindStringSubmatch(c.run("get secret aws -n platform -o yaml").prints(`credentials: \S`).out)[1]
	c.run("get secrets -A -o wide").prints(`^platform +aws`).never("hunter2", encoded)
	c.run("describe secret aws -n platform").prints(`credentials: +\d+ bytes`).never("hunter2", encoded)
}

func TestWatchAndDrift(t *testing.T) {
	c := liveConsole(t)
	c.run("drift -o json").prints(`\A\[\]\n\z`)
	feed := fmt.Sprintf("{apiVersion: kedge.io/v1alpha1, kind: AuditFeed, metadata: {name: f}, spec: {sqs: {queueUrl: %q, region: us-east-1}}}", sandbox.AuditQueueURL(c.endpoint))
	c.pipe(feed, "apply --wait -f - "+accountFile+" "+networkFile).prints()

	groups := c.start("get securitygroups -w")
	id := groups.reaches(`True +True +(sg-\w+)`)
	if _, err := c.cloud.Do("mallory", "us-east-1", "ec2", "AuthorizeSecurityGroupIngress", url.Values{
		"GroupId": {id}, "IpProtocol": {"tcp"}, "FromPort": {"22"}, "ToPort": {"22"}, "CidrIp": {"0.0.0.0/0"},
	}); err != nil {
		t.Fatal(err)
	}
	if err := wait.PollUntilContextTimeout(t.Context(), 50*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		var records []drift.Record
		err := json.Unmarshal([]byte(c.run("drift -o json -n default").prints().out), &records)
		return len(records) > 0 && records[0].Status == drift.Repaired, err
	}); err != nil {
		t.Fatal(err)
	}
	row := `SecurityGroup/shop-\S+ +\S+user/mallory +event after \S+ +repaired in \S+ +ingress: added .*0.0.0.0/0`
	c.run("drift").prints(`^AGE +OBJECT`, row)
	c.run("drift -n other").prints(`\A\z`)
	c.run("describe network shop").prints(`^Recent drift:`, row)

	c.run("delete network shop --wait=false").prints(`\A\S+ deleted\n\z`)
	groups.reaches(`^shop-.*\(deleted\)$`)
	groups.interrupt()
	groups.endsWith(0)
}

func TestMistakesOnTheCommandLine(t *testing.T) {
	c := offlineConsole(t)
	elsewhere := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(elsewhere, []byte("kind: Config\napiVersion: v1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("KUBECONFIG", elsewhere)
	for line, want := range map[string]string{
		"get vpc":                           "there is no kubeconfig at " + regexp.QuoteMeta(c.dataDir) + ".*start `kedge serve`",
		"get vpc --kubeconfig " + elsewhere: "names no server",
		"get":                               "say which kind",
		"get vpc -o xml":                    `no output format "xml"`,
		"apply":                             "-f PATH",
		"apply -f -":                        "no objects",
		"apply --frobnicate":                "unknown flag.*kedge apply --help",
		"delete":                            "say what to delete",
		"feed decode -":                     "not a CloudTrail event",
		"sandbox --event-loss 2":            "from 0 to 1",
	} {
		c.run(line).fails(`\Aerror: .*` + want).never("Usage:")
	}
	t.Setenv("KEDGE_TIMEOUT", "soon")
	c.run("apply -f -").fails(`KEDGE_TIMEOUT: invalid argument "soon"`)
	c.run("apply -f - --timeout 1s").fails(`no objects`)
}

func TestFeedDecode(t *testing.T) {
	event := "\uFEFF" + `{"detail": {"eventSource": "rds.amazonaws.com", "eventName": "ModifyDBInstance",
		"userIdentity": {"arn": "arn:aws:iam::1:user/ann"}, "requestParameters": {"dBInstanceIdentifier": "orders"}}}`
	offlineConsole(t).pipe(event, "feed decode -").
		prints(`\A\[`, `"actor": "arn:aws:iam::1:user/ann"`, `"resource": "rds/Instance"`, `"name": "orders"`, `"read": true`)
}

func TestSandboxServesWhereItSays(t *testing.T) {
	cloud := offlineConsole(t).start("sandbox --latency 0")
	endpoint := cloud.reaches(`^export AWS_ENDPOINT_URL=(http://127.0.0.1:\d+)$`)
	cloud.reaches(`queueUrl: ` + endpoint)
	reply, err := http.PostForm(endpoint, url.Values{"Version": {"2016-11-15"}, "Action": {"DescribeVpcs"}})
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		t.Errorf("the sandbox answered %s", reply.Status)
	}
	cloud.interrupt()
	cloud.endsWith(0)
}
