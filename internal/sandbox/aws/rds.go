package aws

import (
	"net/http"
	"regexp"
	"strings"
)

var rdsService = &service{
	name: "rds", version: "2014-10-31",
	protocol:  queryProtocol{"http://rds.amazonaws.com/doc/2014-10-31/"},
	throttled: &apiError{http.StatusBadRequest, "ThrottlingException", "Rate exceeded"},
	operations: map[string]operation{
		"CreateDBInstance":    changes(createDBInstance),
		"DescribeDBInstances": reads(describeDBInstances),
		"ModifyDBInstance":    changes(modifyDBInstance),
		"DeleteDBInstance":    changes(deleteDBInstance),
		"DescribeDBSnapshots": reads(describeDBSnapshots),

		"CreateDBSubnetGroup":    changes(createDBSubnetGroup),
		"DescribeDBSubnetGroups": reads(describeDBSubnetGroups),
		"ModifyDBSubnetGroup":    changes(modifyDBSubnetGroup),
		"DeleteDBSubnetGroup":    changes(deleteDBSubnetGroup),

		"CreateDBParameterGroup":    changes(createDBParameterGroup),
		"DescribeDBParameterGroups": reads(describeDBParameterGroups),
		"DescribeDBParameters":      reads(describeDBParameters),
		"ModifyDBParameterGroup":    changes(modifyDBParameterGroup),
		"ResetDBParameterGroup":     changes(resetDBParameterGroup),
		"DeleteDBParameterGroup":    changes(deleteDBParameterGroup),

		"AddTagsToResource":      changes(addTagsToResource),
		"RemoveTagsFromResource": changes(removeTagsFromResource),
		"ListTagsForResource":    reads(listTagsForResource),
	},
}

// rdsResult is a reply that wraps one resource, which CloudTrail records without the wrapper.
type rdsResult interface{ resource() any }

var rdsIdentifier = regexp.MustCompile(`^[a-z](-?[a-z0-9])*$`)

// parseIdentifier checks a name and returns it in lower case, as RDS stores it.
func parseIdentifier(parameter, name string, longest int) (string, error) {
	name = strings.ToLower(name)
	if !rdsIdentifier.MatchString(name) || len(name) > longest {
		return "", badValue("The parameter %s is not a valid identifier. Identifiers must begin with a letter; must contain only "+
			"ASCII letters, digits, and hyphens; must not end with a hyphen or contain two consecutive hyphens; "+
			"and must have at most %d characters.", parameter, longest)
	}
	return name, nil
}

type rdsListInput struct {
	MaxRecords *int
	Marker     string
}

func pageRDS[T any](r *request, rows table[T], in rdsListInput, keep func(*T) bool) ([]*T, string, error) {
	size, err := r.pageSize(in.MaxRecords, pageSizes{20, 100, 100, "InvalidParameterValue"})
	if err != nil {
		return nil, "", err
	}
	return rows.page(in.Marker, size, keep)
}

// narrow reduces a table to the row that a describe call names, if it names one.
func narrow[T any](rows table[T], name string, find func(string) (*T, error)) (table[T], error) {
	if name == "" {
		return rows, nil
	}
	row, err := find(name)
	return table[T]{name: row}, err
}

func (g *region) rdsTags(arn string) (*tags, error) {
	resource, _ := strings.CutPrefix(arn, g.arn("rds", ""))
	switch kind, name, _ := strings.Cut(resource, ":"); kind {
	case "db":
		db, err := g.findDatabase(name)
		if err != nil {
			return nil, err
		}
		return &db.TagList, nil
	case "snapshot":
		snapshot, err := g.findSnapshot(name)
		if err != nil {
			return nil, err
		}
		return &snapshot.TagList, nil
	case "subgrp":
		group, err := g.findSubnetGroup(name)
		if err != nil {
			return nil, err
		}
		return &group.tags, nil
	case "pg":
		group, err := g.findParameterGroup(name)
		if err != nil {
			return nil, err
		}
		return &group.tags, nil
	}
	return nil, badValue("The specified resource name does not match an RDS resource in this region: %s", arn)
}

func addTagsToResource(r *request, in *struct {
	ResourceName string
	Tags         tags `query:"Tags.Tag"`
}) (any, error) {
	have, err := r.region.rdsTags(in.ResourceName)
	if err != nil {
		return nil, err
	}
	return nil, have.add(in.Tags, "InvalidParameterValue")
}

func removeTagsFromResource(r *request, in *struct {
	ResourceName string
	TagKeys      []string `query:"TagKeys.member"`
}) (any, error) {
	have, err := r.region.rdsTags(in.ResourceName)
	if err != nil {
		return nil, err
	}
	*have = have.without(in.TagKeys...)
	return nil, nil
}

func listTagsForResource(r *request, in *struct{ ResourceName string }) (any, error) {
	have, err := r.region.rdsTags(in.ResourceName)
	if err != nil {
		return nil, err
	}
	return struct {
		TagList tags `xml:"TagList>Tag"`
	}{*have}, nil
}
