package aws

import (
	"strings"
	"time"
)

type dbSnapshot struct {
	DBSnapshotIdentifier, DBSnapshotArn, SnapshotType, Status  string
	DBInstanceIdentifier, DbiResourceId, Engine, EngineVersion string
	AllocatedStorage                                           int
	Encrypted                                                  bool
	SnapshotCreateTime                                         time.Time
	TagList                                                    tags `xml:"TagList>Tag"`
}

func (g *region) findSnapshot(name string) (*dbSnapshot, error) {
	if snapshot := g.snapshots[strings.ToLower(name)]; snapshot != nil {
		return snapshot, nil
	}
	return nil, notFound("DBSnapshotNotFound", "DBSnapshot %s not found.", name)
}

func (r *request) takeSnapshot(db *dbInstance, asked string) error {
	name, err := parseIdentifier("FinalDBSnapshotIdentifier", asked, 255)
	switch {
	case err != nil:
		return err
	case db.DBInstanceStatus != dbAvailable:
		return refuse("InvalidDBInstanceState", "Instance %s is currently %s - a final snapshot cannot be taken.", db.DBInstanceIdentifier, db.DBInstanceStatus)
	case r.region.snapshots[name] != nil:
		return refuse("DBSnapshotAlreadyExists", "Cannot create the snapshot because a snapshot with the identifier %s already exists.", name)
	}
	snapshot := &dbSnapshot{
		DBSnapshotIdentifier: name, DBSnapshotArn: r.region.arn("rds", "snapshot:"+name), SnapshotType: "manual", Status: dbAvailable,
		DBInstanceIdentifier: db.DBInstanceIdentifier, DbiResourceId: db.DbiResourceId, Engine: db.Engine, EngineVersion: db.EngineVersion,
		AllocatedStorage: db.AllocatedStorage, Encrypted: db.StorageEncrypted, SnapshotCreateTime: r.timestamp(),
	}
	if db.CopyTagsToSnapshot {
		snapshot.TagList = db.TagList
	}
	r.region.snapshots[name] = snapshot
	return nil
}

func describeDBSnapshots(r *request, in *struct {
	DBSnapshotIdentifier, DBInstanceIdentifier, DbiResourceId, SnapshotType string
	rdsListInput
}) (any, error) {
	rows, err := narrow(r.region.snapshots, in.DBSnapshotIdentifier, r.region.findSnapshot)
	if err != nil {
		return nil, err
	}
	matches := func(asked, have string) bool { return asked == "" || strings.EqualFold(asked, have) }
	snapshots, marker, err := pageRDS(r, rows, in.rdsListInput, func(s *dbSnapshot) bool {
		return matches(in.DBInstanceIdentifier, s.DBInstanceIdentifier) && matches(in.DbiResourceId, s.DbiResourceId) && matches(in.SnapshotType, s.SnapshotType)
	})
	return struct {
		DBSnapshots []*dbSnapshot `xml:"DBSnapshots>DBSnapshot"`
		Marker      string        `xml:",omitempty"`
	}{snapshots, marker}, err
}
