package aws

// maxTagBatch bounds both the tags in one change and the zones in one read.
const maxTagBatch = 10

type resourceTagSet struct {
	ResourceType, ResourceId string
	Tags                     tags `xml:"Tags>Tag"`
}

func (r *request) zoneTagSet(id string) (resourceTagSet, error) {
	z, err := r.findZone(id)
	if err != nil {
		return resourceTagSet{}, err
	}
	return resourceTagSet{"hostedzone", z.id, z.tags}, nil
}

func changeZoneTags(r *request, in *struct {
	ResourceType  string
	ResourceId    string   `query:"Id"`
	AddTags       tags     `xml:"AddTags>Tag"`
	RemoveTagKeys []string `xml:"RemoveTagKeys>Key"`
}) (any, error) {
	z, err := r.findZone(in.ResourceId)
	if err != nil {
		return nil, err
	}
	if most := max(len(in.AddTags), len(in.RemoveTagKeys)); most == 0 || most > maxTagBatch {
		return nil, refuse("InvalidInput", "A request must add or remove from 1 to %d tags.", maxTagBatch)
	}
	changed, err := z.tags.without(in.RemoveTagKeys...).with(in.AddTags, "InvalidInput")
	if err != nil {
		return nil, err
	}
	z.tags = changed
	return nil, nil
}

func listZoneTags(r *request, in *struct{ Id string }) (any, error) {
	set, err := r.zoneTagSet(in.Id)
	return struct{ ResourceTagSet resourceTagSet }{set}, err
}

func listTagsOfZones(r *request, in *struct {
	ResourceIds []string `xml:"ResourceIds>ResourceId"`
}) (any, error) {
	if len(in.ResourceIds) == 0 || len(in.ResourceIds) > maxTagBatch {
		return nil, refuse("InvalidInput", "A request must name from 1 to %d resources.", maxTagBatch)
	}
	sets := make([]resourceTagSet, len(in.ResourceIds))
	for i, id := range in.ResourceIds {
		var err error
		if sets[i], err = r.zoneTagSet(id); err != nil {
			return nil, err
		}
	}
	return struct {
		Sets []resourceTagSet `xml:"ResourceTagSets>ResourceTagSet"`
	}{sets}, nil
}
