//go:build conformance

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	rdstypes "github.com/aws/aws-sdk-go-v2/service/rds/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/loadtest/internal/suite"
)

// walker follows the tutorials with the built binary, and checks moto with a client of its own.
type walker struct {
	*process
	ec2 *ec2.Client
	rds *rds.Client
	sqs *sqs.Client
}

func TestWalkthroughs(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat(walkthrough("setup")); shared == "" || err != nil {
		t.Fatalf("KEDGE_SHARED must name the folder of reference material: %v", err)
	}
	binary := filepath.Join(t.TempDir(), "kedge")
	if output, err := exec.Command("go", "build", "-o", binary, "../../cmd/kedge").CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	endpoint := suite.StartMoto(t)
	config := aws.Config{Region: region, BaseEndpoint: &endpoint, Credentials: credentials.NewStaticCredentialsProvider("checker", "checker", "")}
	w := &walker{
		process: startProcess(t, binary, []string{"AWS_ENDPOINT_URL=" + endpoint}, "--sweep-interval", "1s"),
		ec2:     ec2.NewFromConfig(config), rds: rds.NewFromConfig(config), sqs: sqs.NewFromConfig(config),
	}
	w.command = func(input string, args ...string) (string, bool) {
		command := kedge(binary, nil, args...)
		command.Stdin = strings.NewReader(input)
		output, err := command.CombinedOutput()
		return string(output), err == nil
	}
	runStages(t, &w.user, []stage{
		{"setup", w.setup}, {"direct", w.direct}, {"repair by sweep", w.repairBySweep}, {"minimal", w.minimal},
		{"legacy-claim", w.legacyClaim}, {"missing-composition", w.missingComposition}, {"classic-provider", w.classicProvider},
		{"import", w.adoption}, {"flattened", w.flattened}, {"kubectl", w.kubectl}, {"repair by event", w.repairByEvent}, {"delete", w.deleteAll},
		{"platform-database", w.platformDatabase}, {"two-clouds", w.twoClouds},
	})
}

func walkthrough(path string) string {
	return filepath.Join(shared, "conformance", "walkthroughs", path)
}

func walkthroughText(path string) string { return string(must(os.ReadFile(walkthrough(path)))) }

func (w *walker) applyAndWait(path string) string {
	w.t.Helper()
	return w.run("apply", "-f", walkthrough(path), "--wait", "--timeout", patience.String())
}

func (w *walker) restartWith(environment []string, sweepInterval string) {
	w.kill()
	w.environment, w.args = append(w.environment, environment...), []string{"--sweep-interval", sweepInterval}
	w.start()
}

func (w *walker) databases() map[string]rdstypes.DBInstance {
	byName := map[string]rdstypes.DBInstance{}
	for _, db := range must(w.rds.DescribeDBInstances(w.t.Context(), &rds.DescribeDBInstancesInput{})).DBInstances {
		byName[*db.DBInstanceIdentifier] = db
	}
	return byName
}

// database returns the class and size of a database, or "none".
func (w *walker) database(name string) string {
	if db, exists := w.databases()[name]; exists {
		return fmt.Sprint(*db.DBInstanceClass, " ", *db.AllocatedStorage)
	}
	return "none"
}

func (w *walker) rules(group string) (rules []string) {
	for _, rule := range must(w.ec2.DescribeSecurityGroups(w.t.Context(), &ec2.DescribeSecurityGroupsInput{GroupIds: []string{group}})).SecurityGroups[0].IpPermissions {
		rules = append(rules, fmt.Sprint(*rule.FromPort, " ", *rule.IpRanges[0].CidrIp))
	}
	return rules
}

const (
	postgresRule = "[5432 10.0.0.0/8]"
	appGroup     = "securitygroup/rds-postgres"
	appDatabase  = "instance/app-database"
)

func (w *walker) setup() {
	w.run("apply", "-f", walkthrough("setup"))
	w.await("provider/provider-aws-rds", "to be healthy", func(o *object.Object) bool { return object.Holds(o, "Healthy") })
	if table := w.run("get", "providers"); !regexp.MustCompile(`INSTALLED +HEALTHY.*\nprovider-aws-rds +True +True`).MatchString(table) {
		w.t.Errorf("get providers printed:\n%s", table)
	}
}

func (w *walker) direct() {
	expectText(w.t, w.applyAndWait("direct/database.yaml"), "usual spelling is username", "usual spelling is skipFinalSnapshot", "usual spelling is vpcSecurityGroupIdRefs")
	group, db := w.externalName(appGroup), w.databases()["app-database"]
	expect(w.t, "rules", w.rules(group), postgresRule)
	expect(w.t, "database", w.database("app-database"), "db.t4g.medium 100")
	expect(w.t, "its group", *db.VpcSecurityGroups[0].VpcSecurityGroupId, group)
	for key, want := range map[string]any{
		"endpoint": fmt.Sprint(*db.Endpoint.Address, ":", *db.Endpoint.Port), "port": *db.Endpoint.Port, "username": "admin", "password": "walkthrough-Passw0rd",
	} {
		expect(w.t, key, w.secret("default/app-db-connection", key), want)
	}
	expect(w.t, "columns", strings.Fields(w.run("get", "instances"))[:5], "[NAME READY SYNCED EXTERNAL-NAME AGE]")
}

func (w *walker) meddle() (group string) {
	group = w.externalName(appGroup)
	must(w.ec2.AuthorizeSecurityGroupIngress(w.t.Context(), &ec2.AuthorizeSecurityGroupIngressInput{
		GroupId: &group, IpProtocol: new("tcp"), FromPort: new(int32(22)), ToPort: new(int32(22)), CidrIp: new("0.0.0.0/0"),
	}))
	must(w.rds.ModifyDBInstance(w.t.Context(), &rds.ModifyDBInstanceInput{
		DBInstanceIdentifier: new("app-database"), DBInstanceClass: new("db.r6g.4xlarge"), ApplyImmediately: new(true),
	}))
	return group
}

func (w *walker) expectRepairs(nth int, group string, foundBy drift.Source, actor string) {
	for _, name := range []string{appGroup, appDatabase} {
		record := w.drift(name, nth, drift.Repaired)
		expect(w.t, "found by", record.FoundBy, foundBy)
		expect(w.t, "actor", record.Actor, actor)
	}
	expect(w.t, "rules", w.rules(group), postgresRule)
	expect(w.t, "database", w.database("app-database"), "db.t4g.medium 100")
}

func (w *walker) repairBySweep() { w.expectRepairs(1, w.meddle(), drift.BySweep, "") }

func (w *walker) repairByEvent() {
	const actor = "arn:aws:iam::123456789012:user/meddler"
	w.restartWith(nil, never.String())
	queue := must(w.sqs.CreateQueue(w.t.Context(), &sqs.CreateQueueInput{QueueName: new("audit")})).QueueUrl
	w.apply(fmt.Sprintf("{apiVersion: kedge.io/v1alpha1, kind: AuditFeed, metadata: {name: audit}, spec: {sqs: {queueUrl: %q, region: us-east-1}}}", *queue))
	group := w.meddle()
	for _, call := range [][3]string{
		{"ec2", "AuthorizeSecurityGroupIngress", `"groupId": "` + group + `"`},
		{"rds", "ModifyDBInstance", `"dBInstanceIdentifier": "app-database"`},
	} {
		must(w.sqs.SendMessage(w.t.Context(), &sqs.SendMessageInput{QueueUrl: queue, MessageBody: new(fmt.Sprintf(`{
			"detail-type": "AWS API Call via CloudTrail", "source": "aws.%[1]s", "account": "123456789012", "region": "us-east-1",
			"detail": {"eventID": "%[2]s-1", "eventTime": %[4]q, "eventSource": "%[1]s.amazonaws.com", "eventName": %[2]q, "awsRegion": "us-east-1",
				"userIdentity": {"type": "IAMUser", "arn": %[5]q}, "userAgent": "aws-cli/2", "readOnly": false,
				"recipientAccountId": "123456789012", "requestParameters": {%[3]s}}}`,
			call[0], call[1], call[2], time.Now().UTC().Format(time.RFC3339), actor))}))
	}
	w.expectRepairs(2, group, drift.ByEvent, actor)
	expectText(w.t, w.run("drift"), "meddler", "db.r6g.4xlarge")
}

func (w *walker) minimal() {
	output, ok := w.try("", "apply", "-f", walkthrough("direct/minimal.yaml"), "--wait")
	expect(w.t, "succeeded with no region", ok, false)
	expectText(w.t, output, "spec.forProvider.region", "ProviderConfig default", "AWS_REGION")

	w.restartWith([]string{"AWS_REGION=" + region}, "1s")
	w.settled("instance/production-db")
	expect(w.t, "database", w.database("production-db"), "db.t4g.medium 100")
	expect(w.t, "user", w.secret("crossplane-system/production-db-connection", "username"), *w.databases()["production-db"].MasterUsername)
	w.secret("crossplane-system/production-db-connection", "password")
}

func (w *walker) legacyClaim() {
	w.applyAndWait("legacy-claim")
	const label = object.ClaimNameLabel + "=my-app-db"
	w.settled("postgresqlinstance/default/my-app-db")
	w.settled(w.only("xpostgresqlinstance", label))
	expect(w.t, "rules", w.rules(w.externalName(w.only("securitygroup", label))), postgresRule)
	expect(w.t, "database", w.database(w.get(w.only("instance", label)).GetName()), "db.t4g.small 100")

	output, ok := w.try(strings.Replace(walkthroughText("legacy-claim/claim.yaml"), "storageGB: 100", "storageGB: 5", 1), "apply", "-f", "-")
	expect(w.t, "5 GB accepted", ok, false)
	expectText(w.t, output, ":7:", "spec.parameters.storageGB", "20")
	expect(w.t, "stored size", object.Value(w.get("postgresqlinstance/default/my-app-db"), "spec", "parameters", "storageGB"), 100)
}

func (w *walker) missingComposition() {
	const waiting = "Composition production, which does not exist"
	w.run("apply", "-f", walkthrough("missing-composition"))
	w.shows("xpostgresqlinstance/my-db", waiting)
	expectText(w.t, w.run("describe", "xpostgresqlinstance", "my-db"), waiting)

	w.apply(strings.Replace(walkthroughText("legacy-claim/composition.yaml"), "compositepostgresqlinstances.aws.database.example.org", "production", 1))
	w.settled("xpostgresqlinstance/my-db")
	expect(w.t, "database", w.database(w.get(w.only("instance", object.CompositeLabel+"=my-db")).GetName()), "db.t4g.micro 20")
}

func (w *walker) classicProvider() {
	w.applyAndWait("classic-provider")
	expect(w.t, "database", w.database("rdspostgresql"), "db.t2.small 20")
	expect(w.t, "user", w.secret("crossplane-system/aws-rdspostgresql-conn", "username"), "masteruser")

	w.apply(strings.NewReplacer("name: rdspostgresql", "name: named", "aws-rdspostgresql-conn", "named",
		"  forProvider:", "  providerConfigRef: {name: aws-provider}\n  forProvider:").Replace(walkthroughText("classic-provider/all.yaml")))
	w.settled("rdsinstance/named")
	expect(w.t, "database by the classic ProviderConfig", w.database("named"), "db.t2.small 20")
}

func (w *walker) adoption() {
	must(w.rds.CreateDBInstance(w.t.Context(), &rds.CreateDBInstanceInput{
		DBInstanceIdentifier: new("orders-db-prod"), Engine: new("postgres"), DBInstanceClass: new("db.r6g.large"), AllocatedStorage: new(int32(500)),
		MasterUsername: new("owner"), MasterUserPassword: new("made-by-hand"),
	}))
	w.applyAndWait("import")
	expect(w.t, "observed class", object.String(w.get("instance/orders-db-imported"), "status", "atProvider", "instanceClass"), "db.r6g.large")
	w.run("delete", "-f", walkthrough("import"))
	expect(w.t, "database", w.database("orders-db-prod"), "db.r6g.large 500")
	expect(w.t, "tags", len(w.databases()["orders-db-prod"].TagList), 0)
	if sent := regexp.MustCompile(`msg="sent .*orders-db-imported`).FindString(w.log.String()); sent != "" {
		w.t.Errorf("kedge %s", sent)
	}
}

func (w *walker) flattened() {
	before := w.run("get", "xrd", "-o", "name")
	output, ok := w.try("", "apply", "-f", walkthrough("flattened"))
	if ok || !regexp.MustCompile(`flattened/xrd\.yaml:\d+`).MatchString(output) {
		w.t.Errorf("want a refusal with the file and line, got:\n%s", output)
	}
	expect(w.t, "XRDs", w.run("get", "xrd", "-o", "name"), before)
}

func (w *walker) kubectl() {
	output, err := exec.Command("kubectl", "--kubeconfig", filepath.Join(w.dir, "kubeconfig"), "--cache-dir", w.t.TempDir(), "get", "managed").CombinedOutput()
	if err != nil {
		w.t.Fatalf("kubectl must be on PATH (.ci/run installs it): %v\n%s", err, output)
	}
	expectText(w.t, string(output), "EXTERNAL-NAME", "instance.rds.aws.upbound.io/app-database", w.externalName(appGroup))
}

func (w *walker) deleteAll() {
	w.run("delete", "-f", walkthrough("direct"), walkthrough("missing-composition"), walkthrough("legacy-claim"))
	w.run("delete", "rdsinstance", "rdspostgresql", "named")
	var left []string
	for name := range w.databases() {
		left = append(left, name)
	}
	for _, group := range must(w.ec2.DescribeSecurityGroups(w.t.Context(), &ec2.DescribeSecurityGroupsInput{})).SecurityGroups {
		left = append(left, *group.GroupName)
	}
	slices.Sort(left)
	expect(w.t, "left in the cloud", slices.Compact(left), "[default orders-db-prod]")
}

func (w *walker) platformDatabase() {
	ctx := w.t.Context()
	network := must(w.ec2.CreateVpc(ctx, &ec2.CreateVpcInput{CidrBlock: new("10.9.0.0/16")})).Vpc.VpcId
	var subnets []string
	for i, zone := range []string{"a", "b"} {
		subnets = append(subnets, *must(w.ec2.CreateSubnet(ctx, &ec2.CreateSubnetInput{
			VpcId: network, CidrBlock: new(fmt.Sprintf("10.9.%d.0/24", i)), AvailabilityZone: new(region + zone),
		})).Subnet.SubnetId)
	}
	must(w.rds.CreateDBSubnetGroup(ctx, &rds.CreateDBSubnetGroupInput{
		DBSubnetGroupName: new("platform-db-subnet-group"), DBSubnetGroupDescription: new("shared"), SubnetIds: subnets,
	}))

	// Nobody can choose a group's id, and moto takes the Composition's on trust.
	w.run("apply", "-f", walkthrough("platform-database"))
	w.connect() // a cloud has a Database too, so only a new discovery finds the claim's
	const claim, label = "database/orders-service/orders-db", object.ClaimNameLabel + "=orders-db"
	name := w.settled(w.only("instance", label)).GetName()
	db := w.databases()[name]
	expect(w.t, "database", w.database(name), "db.t4g.medium 20")
	expect(w.t, "its settings", []any{*db.EngineVersion, *db.BackupRetentionPeriod, *db.DBSubnetGroup.DBSubnetGroupName}, "[15.4 14 platform-db-subnet-group]")

	set := map[string]string{}
	for _, parameter := range must(w.rds.DescribeDBParameters(ctx, &rds.DescribeDBParametersInput{
		DBParameterGroupName: new(w.settled(w.only("parametergroup", label)).GetName()),
	})).Parameters {
		set[*parameter.ParameterName] = aws.ToString(parameter.ParameterValue)
	}
	expect(w.t, "parameters", set["log_min_duration_statement"]+" "+set["shared_preload_libraries"], "1000 pg_stat_statements")

	o := w.await(claim, "to show its port", func(o *object.Object) bool { return object.Value(o, "status", "port") != nil })
	expect(w.t, "default region", object.String(o, "spec", "region"), region)
	expect(w.t, "endpoint", object.String(o, "status", "endpoint"), fmt.Sprint(*db.Endpoint.Address, ":", *db.Endpoint.Port))
	expect(w.t, "port", object.Value(o, "status", "port"), *db.Endpoint.Port)
	expect(w.t, "ready", object.Holds(w.shows(claim, "connection-secret"), object.Ready), false)
	trace, _ := w.try("", "trace", "database", "orders-db", "-n", "orders-service")
	expectText(w.t, trace, "connection-secret", "the Secret has no name")

	// Its reader does as the trace says.
	cluster := startAPIServer(w.t)
	w.apply(clusterCredential(cluster.kubeconfig("kedge")), exampleFile("kubernetes/config.yaml"),
		strings.Replace(walkthroughText("platform-database/composition.yaml"), `namespace: ""`, "{namespace: default, name: orders-db}", 1))
	w.settled(claim)
	expect(w.t, "the Secret", cluster.field("default/secret/orders-db", ".kind"), "Secret")

	w.run("delete", "-f", walkthrough("platform-database"))
	expect(w.t, "database", w.database(name), "none")
	expect(w.t, "the Secret", cluster.field("default/secret/orders-db", ".kind"), "")
}
