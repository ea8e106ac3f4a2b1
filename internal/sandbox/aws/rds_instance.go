package aws

import (
	"slices"
	"sort"
	"strings"
	"time"
)

const (
	dbCreating  = "creating"
	dbAvailable = "available"
	dbModifying = "modifying"
	dbDeleting  = "deleting"
)

// dbInstance is copied, changed, checked and only then stored, so its slices and pointers are
// replaced rather than written through.
type dbInstance struct {
	DBInstanceIdentifier, DBInstanceArn, DbiResourceId string
	DBInstanceStatus, DBInstanceClass                  string
	Engine, EngineVersion, EngineLifecycleSupport      string
	LicenseModel, MasterUsername                       string
	DBName                                             string `xml:",omitempty"`
	InstanceCreateTime                                 *time.Time
	Endpoint                                           *dbEndpoint
	MasterUserSecret                                   *masterUserSecret

	AllocatedStorage, StorageThroughput  int
	Iops, MaxAllocatedStorage            int `xml:",omitempty"`
	StorageType                          string
	StorageEncrypted, DedicatedLogVolume bool
	KmsKeyId                             string `xml:",omitempty"`

	AvailabilityZone, NetworkType, CACertificateIdentifier        string
	MultiAZ, PubliclyAccessible, IAMDatabaseAuthenticationEnabled bool
	DbInstancePort                                                int
	DBSubnetGroup                                                 *dbSubnetGroup
	VpcSecurityGroups                                             []groupMembership      `xml:"VpcSecurityGroups>VpcSecurityGroupMembership"`
	DBParameterGroups                                             []parameterGroupStatus `xml:"DBParameterGroups>DBParameterGroup"`
	OptionGroupMemberships                                        []optionGroupStatus    `xml:"OptionGroupMemberships>OptionGroupMembership"`

	BackupRetentionPeriod                                           int
	BackupTarget, PreferredBackupWindow, PreferredMaintenanceWindow string
	AutoMinorVersionUpgrade, CopyTagsToSnapshot, DeletionProtection bool

	MonitoringInterval                             int
	MonitoringRoleArn, PerformanceInsightsKMSKeyId string `xml:",omitempty"`
	PerformanceInsightsEnabled                     bool
	PerformanceInsightsRetentionPeriod             int `xml:",omitempty"`
	DatabaseInsightsMode                           string
	EnabledCloudwatchLogsExports                   []string `xml:"EnabledCloudwatchLogsExports>member"`

	PendingModifiedValues pendingValues
	TagList               tags `xml:"TagList>Tag"`

	port int
	// busyUntil is when a status other than available ends.
	busyUntil time.Time
	// applying is true if the pending values take effect at busyUntil.
	applying bool
}

type dbEndpoint struct {
	Address, HostedZoneId string
	Port                  int
}

type masterUserSecret struct{ SecretArn, SecretStatus, KmsKeyId string }

type groupMembership struct{ VpcSecurityGroupId, Status string }

type parameterGroupStatus struct{ DBParameterGroupName, ParameterApplyStatus string }

type optionGroupStatus struct{ OptionGroupName, Status string }

type dbInstanceResult struct{ DBInstance *dbInstance }

func (d dbInstanceResult) resource() any { return d.DBInstance }

func (g *region) findDatabase(name string) (*dbInstance, error) {
	if db := g.databases[strings.ToLower(strings.TrimPrefix(name, g.arn("rds", "db:")))]; db != nil {
		return db, nil
	}
	return nil, notFound("DBInstanceNotFound", "DBInstance %s not found.", name)
}

// transition is when an instance, known by its resource id, is due to stop being busy.
type transition struct {
	resourceID string
	due        time.Time
}

func (r *request) beginTransition(db *dbInstance, status string) {
	db.DBInstanceStatus, db.busyUntil = status, r.time.Add(r.config.ProvisionTime)
	g := r.region
	at := sort.Search(len(g.transitions), func(i int) bool { return g.transitions[i].due.After(db.busyUntil) })
	g.transitions = slices.Insert(g.transitions, at, transition{db.DbiResourceId, db.busyUntil})
}

// settleDatabases finishes the transitions that are due. Doing so at the start of each call needs
// no timers, and so works with any clock.
func (g *region) settleDatabases(now time.Time) {
	for ; len(g.transitions) > 0 && !now.Before(g.transitions[0].due); g.transitions = g.transitions[1:] {
		// A deletion may have overtaken the transition.
		db := g.databasesByResourceID[g.transitions[0].resourceID]
		if db == nil || db.DBInstanceStatus == dbAvailable || now.Before(db.busyUntil) {
			continue
		}
		delete(g.databases, db.DBInstanceIdentifier)
		if db.DBInstanceStatus == dbDeleting {
			delete(g.databasesByResourceID, db.DbiResourceId)
			continue
		}
		if db.InstanceCreateTime == nil {
			db.InstanceCreateTime = new(db.busyUntil.Truncate(time.Millisecond))
		}
		if db.applying {
			g.applyPending(db)
		}
		db.DBInstanceStatus, db.applying, db.PendingModifiedValues.MasterUserPassword = dbAvailable, false, ""
		db.Endpoint = &dbEndpoint{db.DBInstanceIdentifier + ".c0sandbox000." + g.name + ".rds.amazonaws.com", "Z2R2ITUGPM61AM", db.port}
		g.databases[db.DBInstanceIdentifier] = db
	}
}

func (db *dbInstance) livesIn(s *subnet) bool {
	return db.AvailabilityZone == s.AvailabilityZone &&
		slices.ContainsFunc(db.DBSubnetGroup.Subnets, func(member dbSubnet) bool { return member.SubnetIdentifier == s.SubnetId })
}

type rdsFilter struct {
	Name   string
	Values []string `query:"Values.Value"`
}

// filterDatabases returns the rows that the filter accepts.
func (g *region) filterDatabases(rows table[dbInstance], filter rdsFilter) (table[dbInstance], error) {
	var names []string
	switch filter.Name {
	case "db-instance-id":
		for _, value := range filter.Values {
			names = append(names, strings.ToLower(strings.TrimPrefix(value, g.arn("rds", "db:"))))
		}
	case "dbi-resource-id":
		for _, db := range g.databasesByResourceID.only(filter.Values) {
			names = append(names, db.DBInstanceIdentifier)
		}
	case "engine":
		for _, db := range rows {
			if slices.Contains(filter.Values, db.Engine) {
				names = append(names, db.DBInstanceIdentifier)
			}
		}
	default:
		return nil, badValue("Unrecognized filter name: %s", filter.Name)
	}
	return rows.only(names), nil
}

func describeDBInstances(r *request, in *struct {
	DBInstanceIdentifier string
	Filters              []rdsFilter `query:"Filters.Filter"`
	rdsListInput
}) (any, error) {
	filters := in.Filters
	if in.DBInstanceIdentifier != "" {
		if _, err := r.region.findDatabase(in.DBInstanceIdentifier); err != nil {
			return nil, err
		}
		filters = append([]rdsFilter{{"db-instance-id", []string{in.DBInstanceIdentifier}}}, filters...)
	}
	rows := r.region.databases
	for _, filter := range filters {
		var err error
		if rows, err = r.region.filterDatabases(rows, filter); err != nil {
			return nil, err
		}
	}
	databases, marker, err := pageRDS(r, rows, in.rdsListInput, nil)
	return struct {
		DBInstances []*dbInstance `xml:"DBInstances>DBInstance"`
		Marker      string        `xml:",omitempty"`
	}{databases, marker}, err
}

func deleteDBInstance(r *request, in *struct {
	DBInstanceIdentifier, FinalDBSnapshotIdentifier string
	SkipFinalSnapshot                               bool
}) (any, error) {
	db, err := r.region.findDatabase(in.DBInstanceIdentifier)
	switch {
	case err != nil:
		return nil, err
	case db.DBInstanceStatus == dbDeleting:
		return nil, refuse("InvalidDBInstanceState", "Instance %s is already being deleted.", db.DBInstanceIdentifier)
	case db.DeletionProtection:
		return nil, badCombination("Cannot delete protected DB Instance, please disable deletion protection and try again.")
	case in.SkipFinalSnapshot && in.FinalDBSnapshotIdentifier != "":
		return nil, badCombination("FinalDBSnapshotIdentifier can not be specified when SkipFinalSnapshot is set.")
	case !in.SkipFinalSnapshot && in.FinalDBSnapshotIdentifier == "":
		return nil, badCombination("FinalDBSnapshotIdentifier is required unless SkipFinalSnapshot is specified.")
	case !in.SkipFinalSnapshot:
		if err := r.takeSnapshot(db, in.FinalDBSnapshotIdentifier); err != nil {
			return nil, err
		}
	}
	r.beginTransition(db, dbDeleting)
	return dbInstanceResult{db}, nil
}
