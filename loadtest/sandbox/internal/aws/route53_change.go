package aws

import "slices"

// maxChanges bounds the weight of one batch.
const maxChanges = 1000

type changeRecordSetsInput struct {
	HostedZoneId string `query:"Id"`
	ChangeBatch  struct {
		Comment string
		Changes []recordChange `xml:"Changes>Change"`
	}
}

type recordChange struct {
	Action            string
	ResourceRecordSet recordSet
}

// weight counts the changes as Route53's limits do, with an UPSERT as two.
func (in *changeRecordSetsInput) weight() int {
	weight := len(in.ChangeBatch.Changes)
	for _, change := range in.ChangeBatch.Changes {
		if change.Action == "UPSERT" {
			weight++
		}
	}
	return weight
}

// changeResourceRecordSets works on a copy of the zone, so that a batch lands whole or not at all.
func changeResourceRecordSets(r *request, in *changeRecordSetsInput) (any, error) {
	z, err := r.findZone(in.HostedZoneId)
	switch {
	case err != nil:
		return nil, err
	case in.weight() == 0:
		return nil, refuse("InvalidInput", "A change batch must hold at least one change.")
	case in.weight() > maxChanges:
		return nil, badBatch("Number of records limit of %d exceeded.", maxChanges)
	}
	records := slices.Clone(z.records)
	var written []*recordSet
	for _, change := range in.ChangeBatch.Changes {
		set := change.ResourceRecordSet.stored()
		if err := set.check(z.Name); err != nil {
			return nil, err
		}
		if records, err = applyChange(records, change.Action, set); err != nil {
			return nil, err
		}
		if change.Action == "DELETE" {
			continue
		}
		if slices.ContainsFunc(written, func(earlier *recordSet) bool { return compareRecords(earlier, set) == 0 }) {
			return nil, badBatch("The request contains an invalid set of changes for a resource record set %s", set.label())
		}
		written = append(written, set)
	}
	for _, set := range written {
		if err := checkNeighbours(records, set); err != nil {
			return nil, err
		}
	}
	for _, required := range apexRecords(z.Name) {
		if _, found := slices.BinarySearchFunc(records, required, compareRecords); !found {
			return nil, badBatch("A HostedZone must contain an %s record for the zone itself.", required.Type)
		}
	}
	z.setRecords(records)
	return r.newChange(), nil
}

func applyChange(records []*recordSet, action string, set *recordSet) ([]*recordSet, error) {
	i, found := slices.BinarySearchFunc(records, set, compareRecords)
	switch {
	case action == "CREATE" && found:
		return nil, badBatch("Tried to create resource record set %s but it already exists", set.label())
	case action == "UPSERT" && found:
		records[i] = set
		return records, nil
	case action == "CREATE" || action == "UPSERT":
		return slices.Insert(records, i, set), nil
	case action != "DELETE":
		return nil, refuse("InvalidInput", "Invalid action '%s'", action)
	case !found:
		return nil, badBatch("Tried to delete resource record set %s but it was not found", set.label())
	case !records[i].equal(set):
		return nil, badBatch("Tried to delete resource record set %s but the values provided do not match the current values", set.label())
	}
	return slices.Delete(records, i, i+1), nil
}

// checkNeighbours refuses a set that cannot share its name with the others that have it.
func checkNeighbours(records []*recordSet, set *recordSet) error {
	first, _ := slices.BinarySearchFunc(records, &recordSet{order: set.order}, compareRecords)
	for _, other := range records[first:] {
		switch {
		case other.Name != set.Name:
			return nil
		case (other.Type == "CNAME") != (set.Type == "CNAME"):
			return badBatch("RRSet of type %s with DNS name %s is not permitted because a conflicting RRSet of type %s with the same DNS name already exists",
				set.Type, set.Name, other.Type)
		case other.Type == set.Type && !slices.Equal(other.routing(), set.routing()):
			return badBatch("RRSet %s cannot be created because a set with the same name and type has another routing policy", set.label())
		}
	}
	return nil
}
