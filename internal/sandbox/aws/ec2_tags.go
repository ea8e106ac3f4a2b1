package aws

import (
	"encoding/xml"
	"strings"
)

// ec2Tags are tags in EC2's lower-case XML.
type ec2Tags tags

// MarshalXML implements xml.Marshaler.
func (t ec2Tags) MarshalXML(encoder *xml.Encoder, start xml.StartElement) error {
	type item struct {
		Key   string `xml:"key"`
		Value string `xml:"value"`
	}
	var set struct {
		Items []item `xml:"item"`
	}
	for _, each := range t {
		set.Items = append(set.Items, item(each))
	}
	return encoder.EncodeElement(set, start)
}

type tagSpecification struct {
	ResourceType string
	Tags         tags `query:"Tag"`
}

type resourceID struct {
	ResourceId string `query:"."`
}

func (r *request) taggable(ids []resourceID) ([]*ec2Resource, error) {
	if len(ids) == 0 {
		return nil, missing("resourceIdSet")
	}
	resources := make([]*ec2Resource, len(ids))
	for i, id := range ids {
		var err error
		switch prefix, _, _ := strings.Cut(id.ResourceId, "-"); prefix {
		case "vpc":
			resources[i], err = findCommon(r, r.region.vpcs, id.ResourceId)
		case "subnet":
			resources[i], err = findCommon(r, r.region.subnets, id.ResourceId)
		case "sg":
			resources[i], err = findCommon(r, r.region.groups, id.ResourceId)
		case "sgr":
			resources[i], err = findCommon(r, r.region.ruleEntries, id.ResourceId)
		default:
			err = refuse("InvalidID", "The ID '%s' is not valid", id.ResourceId)
		}
		if err != nil {
			return nil, err
		}
	}
	return resources, nil
}

func findCommon[T any, Row ec2Row[T]](r *request, rows table[T], id string) (*ec2Resource, error) {
	row, err := findEC2[T, Row](r, rows, id)
	if err != nil {
		return nil, err
	}
	return Row(row).common(), nil
}

func createTags(r *request, in *struct {
	ResourcesSet []resourceID `query:"ResourceId"`
	TagSet       tags         `query:"Tag"`
}) (any, error) {
	resources, err := r.taggable(in.ResourcesSet)
	if err != nil {
		return nil, err
	}
	if len(in.TagSet) == 0 {
		return nil, missing("tagSet")
	}
	merged := make([]tags, len(resources))
	for i, resource := range resources {
		if merged[i], err = tags(resource.Tags).with(in.TagSet, "InvalidParameterValue"); err != nil {
			return nil, err
		}
	}
	for i, resource := range resources {
		r.region.indexTags(in.ResourcesSet[i].ResourceId, tags(resource.Tags), in.TagSet)
		resource.Tags = ec2Tags(merged[i])
	}
	return done, nil
}

// deleteTags removes every tag if none is named, and a tag named with a value only if it has it.
func deleteTags(r *request, in *struct {
	ResourcesSet []resourceID `query:"ResourceId"`
	TagSet       []struct {
		Key   string
		Value *string
	} `query:"Tag"`
}) (any, error) {
	resources, err := r.taggable(in.ResourcesSet)
	if err != nil {
		return nil, err
	}
	for _, resource := range resources {
		var kept tags
		if len(in.TagSet) > 0 {
			kept = tags(resource.Tags)
		}
		for _, named := range in.TagSet {
			if value, _ := kept.lookup(named.Key); valueOr(named.Value, value) == value {
				kept = kept.without(named.Key)
			}
		}
		resource.Tags = ec2Tags(kept)
	}
	return done, nil
}
