package aws

import (
	"math"
	"net/http"
	"slices"
	"time"
)

var ec2Service = &service{
	name: "ec2", version: "2016-11-15",
	protocol:  ec2Protocol{queryProtocol{"http://ec2.amazonaws.com/doc/2016-11-15/"}},
	throttled: &apiError{http.StatusServiceUnavailable, "RequestLimitExceeded", "Request limit exceeded."},
	operations: map[string]operation{
		"CreateVpc":                changes(createVpc),
		"DescribeVpcs":             reads(describeVpcs),
		"DeleteVpc":                changes(deleteVpc),
		"DescribeVpcAttribute":     reads(describeVpcAttribute),
		"ModifyVpcAttribute":       changes(modifyVpcAttribute),
		"ModifyVpcTenancy":         changes(modifyVpcTenancy),
		"AssociateVpcCidrBlock":    changes(associateVpcCidrBlock),
		"DisassociateVpcCidrBlock": changes(disassociateVpcCidrBlock),

		"CreateSubnet":                changes(createSubnet),
		"DescribeSubnets":             reads(describeSubnets),
		"DeleteSubnet":                changes(deleteSubnet),
		"ModifySubnetAttribute":       changes(modifySubnetAttribute),
		"AssociateSubnetCidrBlock":    changes(associateSubnetCidrBlock),
		"DisassociateSubnetCidrBlock": changes(disassociateSubnetCidrBlock),

		"CreateSecurityGroup":                        changes(createSecurityGroup),
		"DescribeSecurityGroups":                     reads(describeSecurityGroups),
		"DeleteSecurityGroup":                        changes(deleteSecurityGroup),
		"AuthorizeSecurityGroupIngress":              changes(ingress.authorize),
		"AuthorizeSecurityGroupEgress":               changes(egress.authorize),
		"RevokeSecurityGroupIngress":                 changes(ingress.revoke),
		"RevokeSecurityGroupEgress":                  changes(egress.revoke),
		"UpdateSecurityGroupRuleDescriptionsIngress": changes(ingress.updateDescriptions),
		"UpdateSecurityGroupRuleDescriptionsEgress":  changes(egress.updateDescriptions),

		"DescribeSecurityGroupRules": reads(describeSecurityGroupRules),
		"ModifySecurityGroupRules":   changes(modifySecurityGroupRules),

		"CreateTags": changes(createTags),
		"DeleteTags": changes(deleteTags),
	},
}

type ec2Done struct {
	Return bool `xml:"return" trail:"_return"`
}

var done = ec2Done{Return: true}

// ec2Resource is the part that VPCs, subnets and security groups share.
type ec2Resource struct {
	OwnerId   string  `xml:"ownerId"`
	Tags      ec2Tags `xml:"tagSet,omitempty"`
	visibleAt time.Time
}

func (e *ec2Resource) common() *ec2Resource { return e }

// ec2Row is a pointer to a VPC, a subnet or a security group.
type ec2Row[T any] interface {
	*T
	common() *ec2Resource
	// filterValue returns what a filter is matched against, and whether the kind has that filter.
	filterValue(name string) (string, bool)
	notFound(id string) error
	// idFilter names the filter that selects by the kind's own id.
	idFilter() string
}

func (r *request) newEC2Resource(resourceType string, specifications []tagSpecification) (ec2Resource, error) {
	var all tags
	for _, specification := range specifications {
		if specification.ResourceType != resourceType {
			return ec2Resource{}, badValue("'%s' is not a valid taggable resource type for this operation.", specification.ResourceType)
		}
		if err := all.add(specification.Tags, "InvalidParameterValue"); err != nil {
			return ec2Resource{}, err
		}
	}
	return ec2Resource{OwnerId: account, Tags: ec2Tags(all), visibleAt: r.time.Add(r.config.ReadLag)}, nil
}

func (r *request) sees(resource *ec2Resource) bool { return !r.time.Before(resource.visibleAt) }

// findEC2 looks up an id as EC2 does, missing resources that are too new.
func findEC2[T any, Row ec2Row[T]](r *request, rows table[T], id string) (*T, error) {
	if id == "" {
		return nil, refuse("MissingParameter", "The request must contain the id of a resource.")
	}
	if row := rows[id]; row != nil && r.sees(Row(row).common()) {
		return row, nil
	}
	return nil, Row(nil).notFound(id)
}

type ec2ListInput struct {
	Filter     []ec2Filter
	MaxResults *int
	NextToken  string
}

func listEC2[T any, Row ec2Row[T]](r *request, rows table[T], ids []string, in ec2ListInput) ([]*T, string, error) {
	size, err := r.pageSize(in.MaxResults, pageSizes{5, 1000, math.MaxInt, "InvalidParameterValue"})
	if err != nil {
		return nil, "", err
	}
	if len(ids) > 0 {
		if in.MaxResults != nil {
			return nil, "", badCombination("A list of ids cannot be used with the parameter maxResults")
		}
		named := table[T]{}
		for _, id := range ids {
			if named[id], err = findEC2[T, Row](r, rows, id); err != nil {
				return nil, "", err
			}
		}
		rows, size = named, len(named)
	}
	var tests []func(*T) bool
	values := 0
	for _, filter := range in.Filter {
		if values += len(filter.Value); values > maxFilterValues {
			return nil, "", refuse("FilterLimitExceeded", "The maximum number of filter values specified on a single call is %d", maxFilterValues)
		}
		if candidates, indexed := r.region.candidates(filter, Row(nil).idFilter()); indexed {
			rows = rows.only(candidates)
		}
		test, err := compileFilter[T, Row](filter)
		if err != nil {
			return nil, "", err
		}
		tests = append(tests, test)
	}
	return rows.page(in.NextToken, size, func(row *T) bool {
		return r.sees(Row(row).common()) && !slices.ContainsFunc(tests, func(test func(*T) bool) bool { return !test(row) })
	})
}

// booleanAttribute is how EC2 passes a flag to and from its attribute calls.
type booleanAttribute struct {
	Value *bool `xml:"value"`
}

func requireOneAttribute(given ...bool) error {
	if len(slices.DeleteFunc(given, func(g bool) bool { return !g })) != 1 {
		return badCombination("Exactly one attribute must be specified in a request.")
	}
	return nil
}

func (a *booleanAttribute) applyTo(field *bool) {
	if a != nil {
		setIfGiven(field, a.Value)
	}
}
