package sandbox_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/kedge/kedge/internal/sandbox"
)

const trust = `{"Statement": [{"Effect": "Allow", "Action": ["sts:AssumeRole"], "Principal": {"AWS": ["111122223333"]}}]}`

func TestRoleLifeCycle(t *testing.T) {
	client, ctx := iam.NewFromConfig(start(t, sandbox.Options{PageSize: 1}).config("eu-west-1")), t.Context()
	name, managed := new("app"), new("arn:aws:iam::aws:policy/ReadOnlyAccess")
	try(client.CreateRole(ctx, &iam.CreateRoleInput{RoleName: name, AssumeRolePolicyDocument: new("{}")})).fails(t, "MalformedPolicyDocument")
	create := &iam.CreateRoleInput{RoleName: name, Path: new("/team/"), AssumeRolePolicyDocument: new(trust), Tags: []types.Tag{{Key: new("a"), Value: new("1")}}}
	try(client.CreateRole(ctx, create)).ok(t)
	failsAs[*types.EntityAlreadyExistsException](t, try(client.CreateRole(ctx, create)))
	try(client.UpdateRole(ctx, &iam.UpdateRoleInput{RoleName: name, Description: new("runs it")})).ok(t)
	try(client.PutRolePermissionsBoundary(ctx, &iam.PutRolePermissionsBoundaryInput{RoleName: name, PermissionsBoundary: managed})).ok(t)
	try(client.TagRole(ctx, &iam.TagRoleInput{RoleName: name, Tags: []types.Tag{{Key: new("b"), Value: new("2")}}})).ok(t)
	try(client.UntagRole(ctx, &iam.UntagRoleInput{RoleName: name, TagKeys: []string{"a"}})).ok(t)
	equal(t, "tag", *try(client.ListRoleTags(ctx, &iam.ListRoleTagsInput{RoleName: name})).ok(t).Tags[0].Key, "b")

	role := try(client.GetRole(ctx, &iam.GetRoleInput{RoleName: new("APP")})).ok(t).Role
	equal(t, "role", []any{*role.Arn, *role.Description, *role.MaxSessionDuration, *role.PermissionsBoundary.PermissionsBoundaryArn},
		[]any{"arn:aws:iam::123456789012:role/team/app", "runs it", int32(3600), *managed})
	equal(t, "trust policy", *role.AssumeRolePolicyDocument, url.QueryEscape(
		`{"Version":"2008-10-17","Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"AWS":"arn:aws:iam::111122223333:root"}}]}`))

	try(client.PutRolePolicy(ctx, &iam.PutRolePolicyInput{
		RoleName: name, PolicyName: new("read"), PolicyDocument: new(`{"Statement":{"Effect":"Allow","Action":"s3:Get*","Resource":"*"}}`),
	})).ok(t)
	try(client.AttachRolePolicy(ctx, &iam.AttachRolePolicyInput{RoleName: name, PolicyArn: managed})).ok(t)
	equal(t, "inline", try(client.ListRolePolicies(ctx, &iam.ListRolePoliciesInput{RoleName: name})).ok(t).PolicyNames, []string{"read"})
	equal(t, "attached", try(client.ListAttachedRolePolicies(ctx, &iam.ListAttachedRolePoliciesInput{RoleName: name})).ok(t).AttachedPolicies[0].PolicyArn, managed)
	equal(t, "profiles", len(try(client.ListInstanceProfilesForRole(ctx, &iam.ListInstanceProfilesForRoleInput{RoleName: name})).ok(t).InstanceProfiles), 0)
	inline := try(client.GetRolePolicy(ctx, &iam.GetRolePolicyInput{RoleName: name, PolicyName: new("read")})).ok(t).PolicyDocument

	try(client.CreateRole(ctx, &iam.CreateRoleInput{RoleName: new("other"), AssumeRolePolicyDocument: new(trust)})).ok(t)
	details := try(client.GetAccountAuthorizationDetails(ctx, nil)).ok(t)
	detail := details.RoleDetailList[0]
	equal(t, "details", []any{details.IsTruncated, *detail.RolePolicyList[0].PolicyDocument, *detail.AttachedManagedPolicies[0].PolicyName, *detail.Tags[0].Key},
		[]any{true, *inline, "ReadOnlyAccess", "b"})
	var names []string
	for pages := iam.NewListRolesPaginator(client, nil); pages.HasMorePages(); {
		listed := try(pages.NextPage(ctx)).ok(t).Roles[0]
		equal(t, "tags in a list", len(listed.Tags), 0)
		names = append(names, *listed.RoleName)
	}
	equal(t, "roles", names, []string{"app", "other"})

	failsAs[*types.DeleteConflictException](t, try(client.DeleteRole(ctx, &iam.DeleteRoleInput{RoleName: name})))
	try(client.DetachRolePolicy(ctx, &iam.DetachRolePolicyInput{RoleName: name, PolicyArn: managed})).ok(t)
	try(client.DeleteRolePolicy(ctx, &iam.DeleteRolePolicyInput{RoleName: name, PolicyName: new("read")})).ok(t)
	try(client.DeleteRole(ctx, &iam.DeleteRoleInput{RoleName: name})).ok(t)
	failsAs[*types.NoSuchEntityException](t, try(client.GetRole(ctx, &iam.GetRoleInput{RoleName: name})))
}

func TestCallerIdentity(t *testing.T) {
	config, ctx, role := start(t, sandbox.Options{}).config("us-east-1"), t.Context(), "arn:aws:iam::123456789012:role/team/deploy"
	user := sts.NewFromConfig(config)
	got := try(user.GetCallerIdentity(ctx, nil)).ok(t)
	equal(t, "user", []string{*got.Account, *got.Arn}, []string{sandbox.Account, "arn:aws:iam::123456789012:user/alice"})

	config.Credentials = stscreds.NewAssumeRoleProvider(user, role, func(o *stscreds.AssumeRoleOptions) { o.RoleSessionName = "run" })
	equal(t, "session", *try(sts.NewFromConfig(config).GetCallerIdentity(ctx, nil)).ok(t).Arn, "arn:aws:sts::123456789012:assumed-role/deploy/run")

	web := try(user.AssumeRoleWithWebIdentity(ctx, &sts.AssumeRoleWithWebIdentityInput{RoleArn: &role, RoleSessionName: new("pod"), WebIdentityToken: new("dummy")})).ok(t)
	equal(t, "web session", strings.HasSuffix(*web.AssumedRoleUser.Arn, "/deploy/pod"), true)
}
