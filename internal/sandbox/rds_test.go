package sandbox_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/kedge/kedge/internal/sandbox"
)

const password = "correct-horse"

func databaseInput() *rds.CreateDBInstanceInput {
	return &rds.CreateDBInstanceInput{
		DBInstanceIdentifier: new("Orders"), Engine: new("postgres"), EngineVersion: new("17"), DBInstanceClass: new("db.t3.micro"),
		AllocatedStorage: new(int32(20)), MasterUsername: new("app"), MasterUserPassword: new(password),
	}
}

func TestDatabaseLifeCycle(t *testing.T) {
	h, ctx, name := start(t, sandbox.Options{ProvisionTime: time.Minute}), t.Context(), new("orders")
	client, network := rds.NewFromConfig(h.config("us-east-1")), ec2.NewFromConfig(h.config("us-east-1"))
	read := func() types.DBInstance {
		return try(client.DescribeDBInstances(ctx, &rds.DescribeDBInstancesInput{DBInstanceIdentifier: name})).ok(t).DBInstances[0]
	}
	group, input := newGroup(t, network, nil, "db"), databaseInput()
	input.VpcSecurityGroupIds, input.DeletionProtection, input.PreferredMaintenanceWindow = []string{*group}, new(true), new("Mon:01:00-Mon:02:00")
	input.EnableCloudwatchLogsExports, input.Tags = []string{"postgresql"}, []types.Tag{{Key: new("team"), Value: new("a")}}
	created := try(client.CreateDBInstance(ctx, input)).ok(t).DBInstance
	failsAs[*types.DBInstanceAlreadyExistsFault](t, try(client.CreateDBInstance(ctx, input)))
	equal(t, "while creating", []any{*read().DBInstanceStatus, read().Endpoint == nil}, []any{"creating", true})
	resize := &rds.ModifyDBInstanceInput{DBInstanceIdentifier: name, DBInstanceClass: new("db.m5.large")}
	failsAs[*types.InvalidDBInstanceStateFault](t, try(client.ModifyDBInstance(ctx, resize)))

	h.advance(time.Minute)
	byID := []types.Filter{{Name: new("dbi-resource-id"), Values: []string{*created.DbiResourceId}}}
	db := try(client.DescribeDBInstances(ctx, &rds.DescribeDBInstancesInput{Filters: byID})).ok(t).DBInstances[0]
	equal(t, "once available",
		[]any{*db.DBInstanceStatus, *db.DBInstanceIdentifier, *db.EngineVersion, *db.PreferredMaintenanceWindow, *db.Endpoint.Port, *db.TagList[0].Key, db.EnabledCloudwatchLogsExports},
		[]any{"available", "orders", "17.6", "mon:01:00-mon:02:00", int32(5432), "team", []string{"postgresql"}})
	try(network.DeleteSecurityGroup(ctx, &ec2.DeleteSecurityGroupInput{GroupId: group})).fails(t, "DependencyViolation")

	try(client.ModifyDBInstance(ctx, resize)).ok(t)
	h.advance(time.Hour)
	equal(t, "deferred class", []string{*read().DBInstanceClass, *read().PendingModifiedValues.DBInstanceClass}, []string{"db.t3.micro", "db.m5.large"})
	try(client.ModifyDBInstance(ctx, &rds.ModifyDBInstanceInput{DBInstanceIdentifier: name, AllocatedStorage: new(int32(10))})).fails(t, "InvalidParameterCombination")
	try(client.ModifyDBInstance(ctx, &rds.ModifyDBInstanceInput{DBInstanceIdentifier: name, EngineVersion: new("18")})).fails(t, "InvalidParameterCombination")
	try(client.ModifyDBInstance(ctx, &rds.ModifyDBInstanceInput{
		DBInstanceIdentifier: name, EngineVersion: new("18"), AllowMajorVersionUpgrade: new(true), ApplyImmediately: new(true),
	})).ok(t)
	equal(t, "status", *read().DBInstanceStatus, "modifying")
	h.advance(time.Minute)
	db = read()
	equal(t, "applied", []any{*db.DBInstanceClass, *db.EngineVersion, db.PendingModifiedValues.DBInstanceClass == nil}, []any{"db.m5.large", "18.1", true})

	remove := &rds.DeleteDBInstanceInput{DBInstanceIdentifier: name, FinalDBSnapshotIdentifier: new("last")}
	try(client.DeleteDBInstance(ctx, remove)).fails(t, "InvalidParameterCombination")
	try(client.ModifyDBInstance(ctx, &rds.ModifyDBInstanceInput{DBInstanceIdentifier: name, DeletionProtection: new(false)})).ok(t)
	try(client.DeleteDBInstance(ctx, &rds.DeleteDBInstanceInput{DBInstanceIdentifier: name})).fails(t, "InvalidParameterCombination")
	equal(t, "status", *try(client.DeleteDBInstance(ctx, remove)).ok(t).DBInstance.DBInstanceStatus, "deleting")
	h.advance(time.Minute)
	failsAs[*types.DBInstanceNotFoundFault](t, try(client.DescribeDBInstances(ctx, &rds.DescribeDBInstancesInput{DBInstanceIdentifier: name})))
	snapshots := try(client.DescribeDBSnapshots(ctx, &rds.DescribeDBSnapshotsInput{DBInstanceIdentifier: name})).ok(t).DBSnapshots
	equal(t, "final snapshot", *snapshots[0].DBSnapshotIdentifier, "last")
}

func TestDatabaseRefusals(t *testing.T) {
	client := rds.NewFromConfig(start(t, sandbox.Options{}).config("us-east-1"))
	type input = rds.CreateDBInstanceInput
	for name, c := range map[string]struct {
		spoil func(*input)
		code  string
	}{
		"class":           {func(in *input) { in.DBInstanceClass = new("db.t3.gigantic") }, "InvalidParameterValue"},
		"engine":          {func(in *input) { in.Engine = new("dbase") }, "InvalidParameterValue"},
		"version":         {func(in *input) { in.EngineVersion = new("99") }, "InvalidParameterCombination"},
		"no password":     {func(in *input) { in.MasterUserPassword = nil }, "InvalidParameterValue"},
		"security group":  {func(in *input) { in.VpcSecurityGroupIds = []string{"sg-1"} }, "InvalidParameterValue"},
		"subnet group":    {func(in *input) { in.DBSubnetGroupName = new("none") }, "DBSubnetGroupNotFoundFault"},
		"parameter group": {func(in *input) { in.DBParameterGroupName = new("none") }, "DBParameterGroupNotFound"},
		"family":          {func(in *input) { in.DBParameterGroupName = new("default.mysql8.0") }, "InvalidParameterCombination"},
	} {
		t.Run(name, func(t *testing.T) {
			in := databaseInput()
			c.spoil(in)
			try(client.CreateDBInstance(t.Context(), in)).fails(t, c.code)
		})
	}
	equal(t, "instances left by refused calls", len(try(client.DescribeDBInstances(t.Context(), nil)).ok(t).DBInstances), 0)
}

func TestSubnetGroup(t *testing.T) {
	h, ctx, name := start(t, sandbox.Options{}), t.Context(), new("private")
	client := rds.NewFromConfig(h.config("eu-west-1"))
	var subnets []string
	for _, subnet := range try(ec2.NewFromConfig(h.config("eu-west-1")).DescribeSubnets(ctx, nil)).ok(t).Subnets {
		subnets = append(subnets, *subnet.SubnetId)
	}
	create := &rds.CreateDBSubnetGroupInput{DBSubnetGroupName: name, DBSubnetGroupDescription: name, SubnetIds: subnets[:1]}
	try(client.CreateDBSubnetGroup(ctx, create)).fails(t, "DBSubnetGroupDoesNotCoverEnoughAZs")
	create.SubnetIds = subnets[:2]
	arn := try(client.CreateDBSubnetGroup(ctx, create)).ok(t).DBSubnetGroup.DBSubnetGroupArn
	try(client.ModifyDBSubnetGroup(ctx, &rds.ModifyDBSubnetGroupInput{DBSubnetGroupName: name, SubnetIds: subnets})).ok(t)
	equal(t, "subnets", len(try(client.DescribeDBSubnetGroups(ctx, nil)).ok(t).DBSubnetGroups[0].Subnets), 3)

	try(client.AddTagsToResource(ctx, &rds.AddTagsToResourceInput{ResourceName: arn, Tags: []types.Tag{{Key: new("a")}, {Key: new("b")}}})).ok(t)
	try(client.RemoveTagsFromResource(ctx, &rds.RemoveTagsFromResourceInput{ResourceName: arn, TagKeys: []string{"a"}})).ok(t)
	equal(t, "tag", *try(client.ListTagsForResource(ctx, &rds.ListTagsForResourceInput{ResourceName: arn})).ok(t).TagList[0].Key, "b")

	input := databaseInput()
	input.DBSubnetGroupName = name
	try(client.CreateDBInstance(ctx, input)).ok(t)
	try(client.DeleteDBSubnetGroup(ctx, &rds.DeleteDBSubnetGroupInput{DBSubnetGroupName: name})).fails(t, "InvalidDBSubnetGroupStateFault")
	try(client.DeleteDBInstance(ctx, &rds.DeleteDBInstanceInput{DBInstanceIdentifier: input.DBInstanceIdentifier, SkipFinalSnapshot: new(true)})).ok(t)
	try(client.DeleteDBSubnetGroup(ctx, &rds.DeleteDBSubnetGroupInput{DBSubnetGroupName: name})).ok(t)
}

func TestParameterGroup(t *testing.T) {
	client, ctx, name := rds.NewFromConfig(start(t, sandbox.Options{PageSize: 7}).config("us-east-1")), t.Context(), new("tuned")
	countChanged := func() (count int) {
		for pages := rds.NewDescribeDBParametersPaginator(client, &rds.DescribeDBParametersInput{DBParameterGroupName: name, Source: new("user")}); pages.HasMorePages(); {
			count += len(try(pages.NextPage(ctx)).ok(t).Parameters)
		}
		return count
	}
	try(client.CreateDBParameterGroup(ctx, &rds.CreateDBParameterGroupInput{DBParameterGroupName: name, DBParameterGroupFamily: new("postgres17"), Description: name})).ok(t)
	var parameters []types.Parameter
	for i := range 21 {
		parameters = append(parameters, types.Parameter{ParameterName: new(fmt.Sprint("p", i)), ParameterValue: new("1"), ApplyMethod: "immediate"})
	}
	try(client.ModifyDBParameterGroup(ctx, &rds.ModifyDBParameterGroupInput{DBParameterGroupName: name, Parameters: parameters})).fails(t, "InvalidParameterValue")
	try(client.ModifyDBParameterGroup(ctx, &rds.ModifyDBParameterGroupInput{DBParameterGroupName: name, Parameters: parameters[:20]})).ok(t)
	try(client.ResetDBParameterGroup(ctx, &rds.ResetDBParameterGroupInput{DBParameterGroupName: name, Parameters: parameters[:2]})).ok(t)
	equal(t, "changed parameters", countChanged(), 18)
	try(client.ResetDBParameterGroup(ctx, &rds.ResetDBParameterGroupInput{DBParameterGroupName: name, ResetAllParameters: new(true)})).ok(t)
	equal(t, "changed parameters after a reset", countChanged(), 0)
	try(client.DeleteDBParameterGroup(ctx, &rds.DeleteDBParameterGroupInput{DBParameterGroupName: name})).ok(t)
	failsAs[*types.DBParameterGroupNotFoundFault](t, try(client.DescribeDBParameterGroups(ctx, &rds.DescribeDBParameterGroupsInput{DBParameterGroupName: name})))
}
