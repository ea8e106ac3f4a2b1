package aws

import "slices"

// One batch holds at most this many values, with this many characters. An UPSERT counts twice.
const (
	maxChanges    = 1000
	maxCharacters = 32000
)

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

func (in *changeRecordSetsInput) size() (values, characters int) {
	for _, change := range in.ChangeBatch.Changes {
		times := 1
		if change.Action == "UPSERT" {
			times = 2
		}
		values += times * max(len(change.ResourceRecordSet.ResourceRecords), 1)
		for _, record := range change.ResourceRecordSet.ResourceRecords {
			characters += times * len(record.Value)
		}
	}
	return values, characters
}

func changeResourceRecordSets(r *request, in *changeRecordSetsInput) (any, error) {
	z, err := r.findZone(in.HostedZoneId)
	switch values, characters := in.size(); {
	case err != nil:
		return nil, err
	case values == 0:
		return nil, refuse("InvalidInput", "A change batch must hold at least one change.")
	case values > maxChanges:
		return nil, badBatch("Number of records limit of %d exceeded.", maxChanges)
	case characters > maxCharacters:
		return nil, badBatch("RDATA character limit of %d exceeded.", maxCharacters)
	}
	undo, err := z.apply(in.ChangeBatch.Changes)
	if err == nil {
		return r.newChange(), nil
	}
	// A batch lands whole or not at all.
	for _, change := range slices.Backward(undo) {
		records, _ := applyChange(z.records, change.Action, &change.ResourceRecordSet) // It reverses a change that was made.
		z.setRecords(records)
	}
	return nil, err
}

// apply makes changes up to the first fault, and returns the opposite of each that it made.
func (z *hostedZone) apply(changes []recordChange) (undo []recordChange, err error) {
	var written []*recordSet
	for _, change := range changes {
		set := change.ResourceRecordSet.stored()
		if err := set.check(z.Name); err != nil {
			return undo, err
		}
		opposite := recordChange{"DELETE", *set}
		if i, found := slices.BinarySearchFunc(z.records, set, compareRecords); found {
			opposite = recordChange{"UPSERT", *z.records[i]}
		}
		records, err := applyChange(z.records, change.Action, set)
		if err != nil {
			return undo, err
		}
		z.setRecords(records)
		if undo = append(undo, opposite); change.Action == "DELETE" {
			continue
		}
		if slices.ContainsFunc(written, func(earlier *recordSet) bool { return compareRecords(earlier, set) == 0 }) {
			return undo, badBatch("The request contains an invalid set of changes for a resource record set %s", set.label())
		}
		written = append(written, set)
	}
	for _, set := range written {
		if err := checkNeighbours(z.records, set); err != nil {
			return undo, err
		}
	}
	for _, required := range apexRecords(z.Name) {
		if _, found := slices.BinarySearchFunc(z.records, required, compareRecords); !found {
			return undo, badBatch("A HostedZone must contain an %s record for the zone itself.", required.Type)
		}
	}
	return undo, nil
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
