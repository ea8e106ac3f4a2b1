package aws

import "slices"

// index gives the ids of the resources that have had a key. Nothing is taken out of it, so each
// id is only a candidate, to be checked against its resource.
type index[Key comparable] map[Key][]string

func (x index[Key]) add(key Key, id string) {
	if ids := x[key]; len(ids) == 0 || ids[len(ids)-1] != id {
		x[key] = append(ids, id)
	}
}

// indexes keep a call about one resource from visiting the whole region.
type indexes struct {
	ec2ByTag                           index[tag]
	groupsByPeer, subnetGroupsBySubnet index[string]
	databasesByDependency              index[dependency]
	databasesByResourceID              table[dbInstance]
}

func newIndexes() indexes {
	return indexes{index[tag]{}, index[string]{}, index[string]{}, index[dependency]{}, table[dbInstance]{}}
}

func (x indexes) indexTags(id string, had, added tags) {
	for _, each := range added {
		if !slices.Contains(had, each) {
			x.ec2ByTag.add(each, id)
		}
	}
}

// dependency is something that an RDS instance uses, or is waiting to.
type dependency struct {
	on   dependencyKind
	name string
}

type dependencyKind int

const (
	onSecurityGroup dependencyKind = iota
	onSubnetGroup
	onParameterGroup
	onName
)

func (db *dbInstance) dependencies() []dependency {
	all := []dependency{{onSubnetGroup, db.DBSubnetGroup.DBSubnetGroupName}, {onParameterGroup, db.DBParameterGroups[0].DBParameterGroupName}}
	for _, member := range db.VpcSecurityGroups {
		all = append(all, dependency{onSecurityGroup, member.VpcSecurityGroupId})
	}
	if name := db.PendingModifiedValues.DBSubnetGroupName; name != nil {
		all = append(all, dependency{onSubnetGroup, *name})
	}
	if name := db.PendingModifiedValues.DBInstanceIdentifier; name != nil {
		all = append(all, dependency{onName, *name})
	}
	return all
}

func (x indexes) indexDependencies(db *dbInstance, had []dependency) {
	for _, each := range db.dependencies() {
		if !slices.Contains(had, each) {
			x.databasesByDependency.add(each, db.DbiResourceId)
		}
	}
}

// databaseUsing returns an instance that has the dependency, or nil.
func (x indexes) databaseUsing(wanted dependency) *dbInstance {
	for _, id := range x.databasesByDependency[wanted] {
		if db := x.databasesByResourceID[id]; db != nil && slices.Contains(db.dependencies(), wanted) {
			return db
		}
	}
	return nil
}
