package aws

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
)

var iamService = &service{
	name: "iam", version: "2010-05-08", global: true,
	protocol:  queryProtocol{"https://iam.amazonaws.com/doc/2010-05-08/"},
	throttled: &apiError{http.StatusBadRequest, "Throttling", "Rate exceeded"},
	operations: map[string]operation{
		"CreateRole":                     changes(createRole),
		"ListRoles":                      reads(listRoles),
		"GetAccountAuthorizationDetails": reads(getAccountAuthorizationDetails),
		"GetRole":                        reads(onRole(getRole)),
		"UpdateRole":                     changes(onRole(updateRole)),
		"UpdateAssumeRolePolicy":         changes(onRole(updateAssumeRolePolicy)),
		"DeleteRole":                     changes(onRole(deleteRole)),
		"PutRolePermissionsBoundary":     changes(onRole(putRolePermissionsBoundary)),
		"DeleteRolePermissionsBoundary":  changes(onRole(deleteRolePermissionsBoundary)),
		"TagRole":                        changes(onRole(tagRole)),
		"UntagRole":                      changes(onRole(untagRole)),
		"ListRoleTags":                   reads(onRole(listRoleTags)),
		"ListInstanceProfilesForRole":    reads(onRole(listInstanceProfilesForRole)),
		"PutRolePolicy":                  changes(onRole(putRolePolicy)),
		"GetRolePolicy":                  reads(onRole(getRolePolicy)),
		"DeleteRolePolicy":               changes(onRole(deleteRolePolicy)),
		"ListRolePolicies":               reads(onRole(listRolePolicies)),
		"AttachRolePolicy":               changes(onRole(attachRolePolicy)),
		"DetachRolePolicy":               changes(onRole(detachRolePolicy)),
		"ListAttachedRolePolicies":       reads(onRole(listAttachedRolePolicies)),
	},
}

type role struct {
	Path, RoleName, RoleId, Arn, AssumeRolePolicyDocument string
	CreateDate                                            time.Time
	Description                                           string `xml:",omitempty"`
	MaxSessionDuration                                    int    `xml:",omitempty"`
	PermissionsBoundary                                   *permissionsBoundary
	Tags                                                  tags `xml:"Tags>member"`

	inline   table[inlinePolicy]
	attached table[attachedPolicy]
}

type permissionsBoundary struct{ PermissionsBoundaryType, PermissionsBoundaryArn string }

// roleInput has the parameters of every call about one role. They are few, and mean the same in each.
type roleInput struct {
	RoleName, Path, AssumeRolePolicyDocument, PermissionsBoundary string
	PolicyName, PolicyDocument, PolicyArn                         string
	Description                                                   *string
	MaxSessionDuration                                            *int
	Tags                                                          tags     `query:"Tags.member"`
	TagKeys                                                       []string `query:"TagKeys.member"`
	iamListInput
}

// onRole looks up the role for an operation. Role names ignore case.
func onRole(handle func(*request, *role, *roleInput) (any, error)) func(*request, *roleInput) (any, error) {
	return func(r *request, in *roleInput) (any, error) {
		found := r.roles[strings.ToLower(in.RoleName)]
		if found == nil {
			return nil, notFound("NoSuchEntity", "The role with name %s cannot be found.", in.RoleName)
		}
		return handle(r, found, in)
	}
}

type iamListInput struct {
	Marker   string
	MaxItems *int
}

type iamPage struct {
	IsTruncated bool
	Marker      string `xml:",omitempty"`
}

func pageIAM[T any](r *request, rows table[T], in iamListInput, keep func(*T) bool) ([]*T, iamPage, error) {
	size, err := r.pageSize(in.MaxItems, pageSizes{1, 1000, 100, "ValidationError"})
	if err != nil {
		return nil, iamPage{}, err
	}
	page, marker, err := rows.page(in.Marker, size, keep)
	return page, iamPage{marker != "", marker}, err
}

var (
	iamName  = regexp.MustCompile(`^[\w+=,.@-]+$`)
	rolePath = regexp.MustCompile(`^/([!-~]+/)?$`)
)

func createRole(r *request, in *roleInput) (any, error) {
	path, key := cmp.Or(in.Path, "/"), strings.ToLower(in.RoleName)
	switch {
	case !iamName.MatchString(in.RoleName) || len(in.RoleName) > 64:
		return nil, refuse("ValidationError", "Value '%s' at 'roleName' must match %s and have at most 64 characters", in.RoleName, iamName)
	case !rolePath.MatchString(path):
		return nil, refuse("ValidationError", "The specified value for path is invalid. It must begin and end with /.")
	case r.roles[key] != nil:
		return nil, conflict("EntityAlreadyExists", "Role with name %s already exists.", in.RoleName)
	}
	created := &role{
		Path: path, RoleName: in.RoleName, RoleId: upperID("AROA", 17), Arn: "arn:aws:iam::" + account + ":role" + path + in.RoleName,
		CreateDate: r.time.Truncate(time.Second), MaxSessionDuration: 3600,
		inline: table[inlinePolicy]{}, attached: table[attachedPolicy]{},
	}
	if err := cmp.Or(created.setTrust(in.AssumeRolePolicyDocument), created.update(in), created.Tags.add(in.Tags, "InvalidInput")); err != nil {
		return nil, err
	}
	if in.PermissionsBoundary != "" {
		if err := created.setBoundary(in.PermissionsBoundary); err != nil {
			return nil, err
		}
	}
	r.roles[key] = created
	return getRole(r, created, in)
}

func (o *role) setTrust(document string) error {
	encoded, err := encodedPolicy(document, trustPolicy)
	if err == nil {
		o.AssumeRolePolicyDocument = encoded
	}
	return err
}

func (o *role) update(in *roleInput) error {
	seconds := valueOr(in.MaxSessionDuration, o.MaxSessionDuration)
	if seconds < 3600 || seconds > 43200 {
		return refuse("ValidationError", "Value '%d' at 'maxSessionDuration' must be between 3600 and 43200", seconds)
	}
	o.MaxSessionDuration = seconds
	setIfGiven(&o.Description, in.Description)
	return nil
}

func (o *role) setBoundary(arn string) error {
	err := checkPolicyARN(arn)
	if err == nil {
		o.PermissionsBoundary = &permissionsBoundary{"Policy", arn}
	}
	return err
}

func getRole(_ *request, o *role, _ *roleInput) (any, error) {
	return struct{ Role *role }{o}, nil
}

// listRoles leaves out tags and boundaries, as IAM does.
func listRoles(r *request, in *struct {
	PathPrefix string
	iamListInput
}) (any, error) {
	roles, page, err := pageIAM(r, r.roles, in.iamListInput, func(o *role) bool { return strings.HasPrefix(o.Path, in.PathPrefix) })
	summaries := make([]role, len(roles))
	for i, o := range roles {
		summaries[i] = *o
		summaries[i].Tags, summaries[i].PermissionsBoundary = nil, nil
	}
	return struct {
		Roles []role `xml:"Roles>member"`
		iamPage
	}{summaries, page}, err
}

// getAccountAuthorizationDetails leaves out descriptions and session lengths, as IAM does.
func getAccountAuthorizationDetails(r *request, in *struct {
	Filter []string `query:"Filter.member"`
	iamListInput
}) (any, error) {
	wanted := len(in.Filter) == 0 || slices.Contains(in.Filter, "Role")
	roles, page, err := pageIAM(r, r.roles, in.iamListInput, func(*role) bool { return wanted })
	type detail struct {
		role
		Inline   []*inlinePolicy   `xml:"RolePolicyList>member"`
		Attached []*attachedPolicy `xml:"AttachedManagedPolicies>member"`
	}
	details := make([]detail, len(roles))
	for i, o := range roles {
		details[i] = detail{*o, o.inline.sorted(), o.attached.sorted()}
		details[i].Description, details[i].MaxSessionDuration = "", 0
	}
	return struct {
		Roles []detail `xml:"RoleDetailList>member"`
		iamPage
	}{details, page}, err
}

func updateRole(_ *request, o *role, in *roleInput) (any, error) { return nil, o.update(in) }

func updateAssumeRolePolicy(_ *request, o *role, in *roleInput) (any, error) {
	return nil, o.setTrust(in.PolicyDocument)
}

func deleteRole(r *request, o *role, _ *roleInput) (any, error) {
	if len(o.attached) > 0 {
		return nil, conflict("DeleteConflict", "Cannot delete entity, must detach all policies first.")
	}
	if len(o.inline) > 0 {
		return nil, conflict("DeleteConflict", "Cannot delete entity, must delete policies first.")
	}
	delete(r.roles, strings.ToLower(o.RoleName))
	return nil, nil
}

func putRolePermissionsBoundary(_ *request, o *role, in *roleInput) (any, error) {
	return nil, o.setBoundary(in.PermissionsBoundary)
}

func deleteRolePermissionsBoundary(_ *request, o *role, _ *roleInput) (any, error) {
	if o.PermissionsBoundary == nil {
		return nil, notFound("NoSuchEntity", "The role %s has no permissions boundary.", o.RoleName)
	}
	o.PermissionsBoundary = nil
	return nil, nil
}

func tagRole(_ *request, o *role, in *roleInput) (any, error) {
	return nil, o.Tags.add(in.Tags, "InvalidInput")
}

func untagRole(_ *request, o *role, in *roleInput) (any, error) {
	o.Tags = o.Tags.without(in.TagKeys...)
	return nil, nil
}

func listRoleTags(r *request, o *role, in *roleInput) (any, error) {
	rows := table[tag]{}
	for _, each := range o.Tags {
		rows[each.Key] = &each
	}
	listed, page, err := pageIAM(r, rows, in.iamListInput, nil)
	return struct {
		Tags []*tag `xml:"Tags>member"`
		iamPage
	}{listed, page}, err
}

// listInstanceProfilesForRole is always empty, since nothing here can make a profile.
func listInstanceProfilesForRole(*request, *role, *roleInput) (any, error) {
	return struct {
		InstanceProfiles struct{}
		iamPage
	}{}, nil
}
