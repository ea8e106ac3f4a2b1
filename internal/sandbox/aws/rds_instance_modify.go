package aws

import (
	"cmp"
	"slices"
	"strings"
)

// pendingValues are changes that RDS has accepted and not yet made. The sandbox has no
// maintenance window, so they wait for a modify with ApplyImmediately.
type pendingValues struct {
	DBInstanceIdentifier, DBInstanceClass, EngineVersion, StorageType *string
	DBSubnetGroupName, CACertificateIdentifier, LicenseModel          *string
	AllocatedStorage, Iops, StorageThroughput, BackupRetentionPeriod  *int
	MultiAZ, IAMDatabaseAuthenticationEnabled, DedicatedLogVolume     *bool
	// MasterUserPassword is only ever asterisks.
	MasterUserPassword string `xml:",omitempty"`
}

type modifyDBInstanceInput struct {
	dbSettings
	NewDBInstanceIdentifier                    *string
	DBPortNumber                               *int
	ApplyImmediately, AllowMajorVersionUpgrade bool
	CloudwatchLogsExportConfiguration          struct {
		EnableLogTypes  []string `query:"EnableLogTypes.member"`
		DisableLogTypes []string `query:"DisableLogTypes.member"`
	}
}

func modifyDBInstance(r *request, in *modifyDBInstanceInput) (any, error) {
	g := r.region
	db, err := g.findDatabase(in.DBInstanceIdentifier)
	if err != nil {
		return nil, err
	}
	if db.DBInstanceStatus != dbAvailable {
		return nil, refuse("InvalidDBInstanceState", "Database instance is not in available state.")
	}
	next := *db
	setIfGiven(&next.port, in.DBPortNumber)
	logs := in.CloudwatchLogsExportConfiguration
	exports := slices.Compact(slices.Sorted(slices.Values(slices.Concat(db.EnabledCloudwatchLogsExports, logs.EnableLogTypes))))
	next.EnabledCloudwatchLogsExports = slices.DeleteFunc(exports, func(log string) bool { return slices.Contains(logs.DisableLogTypes, log) })
	if err := cmp.Or(g.applySettings(&next, &in.dbSettings), g.deferSettings(&next, in)); err != nil {
		return nil, err
	}
	outcome := next
	g.applyPending(&outcome)
	if err := cmp.Or(g.checkDatabase(&outcome), outcome.checkPerformance(&in.dbSettings)); err != nil {
		return nil, err
	}
	// A ceiling equal to the size is how storage autoscaling is turned off.
	if next.MaxAllocatedStorage == outcome.AllocatedStorage {
		next.MaxAllocatedStorage = 0
	}
	next.applying = in.ApplyImmediately && next.PendingModifiedValues != pendingValues{}
	if next.applying || next.port != db.port || in.MasterUserPassword != nil {
		r.beginTransition(&next, dbModifying)
	}
	g.indexDependencies(&next, db.dependencies())
	*db = next
	return dbInstanceResult{db}, nil
}

// deferChange records a change as pending. Asking for the present value withdraws one.
func deferChange[T comparable](pending **T, asked *T, present T) {
	if asked != nil {
		*pending = asked
		if *asked == present {
			*pending = nil
		}
	}
}

func (g *region) deferSettings(db *dbInstance, in *modifyDBInstanceInput) error {
	pending := &db.PendingModifiedValues
	// Only turning backups on or off needs an outage.
	if days := valueOr(in.BackupRetentionPeriod, 0); days != 0 && db.BackupRetentionPeriod != 0 {
		db.BackupRetentionPeriod = days
	}
	deferChange(&pending.BackupRetentionPeriod, in.BackupRetentionPeriod, db.BackupRetentionPeriod)
	deferChange(&pending.DBInstanceClass, in.DBInstanceClass, db.DBInstanceClass)
	deferChange(&pending.StorageType, in.StorageType, db.StorageType)
	deferChange(&pending.CACertificateIdentifier, in.CACertificateIdentifier, db.CACertificateIdentifier)
	deferChange(&pending.LicenseModel, in.LicenseModel, db.LicenseModel)
	deferChange(&pending.AllocatedStorage, in.AllocatedStorage, db.AllocatedStorage)
	deferChange(&pending.Iops, in.Iops, db.Iops)
	deferChange(&pending.StorageThroughput, in.StorageThroughput, db.StorageThroughput)
	deferChange(&pending.MultiAZ, in.MultiAZ, db.MultiAZ)
	deferChange(&pending.IAMDatabaseAuthenticationEnabled, in.EnableIAMDatabaseAuthentication, db.IAMDatabaseAuthenticationEnabled)
	deferChange(&pending.DedicatedLogVolume, in.DedicatedLogVolume, db.DedicatedLogVolume)
	if size := pending.AllocatedStorage; size != nil && *size*10 < db.AllocatedStorage*11 {
		return badCombination("Invalid storage size %d. Storage cannot shrink, and must grow by at least 10%% from %d.", *size, db.AllocatedStorage)
	}
	return cmp.Or(db.deferUpgrade(in), g.deferRename(db, in.NewDBInstanceIdentifier), g.deferMove(db, in.DBSubnetGroupName))
}

func (db *dbInstance) deferUpgrade(in *modifyDBInstanceInput) error {
	engine, asked := dbEngines[db.Engine], valueOr(in.EngineVersion, "")
	if asked == "" {
		return nil
	}
	version, known := engine.fullVersion(asked)
	if asked == engine.major(db.EngineVersion) {
		version = db.EngineVersion
	}
	if !known || compareVersions(version, db.EngineVersion) < 0 {
		return badCombination("Cannot upgrade %s from %s to %s", db.Engine, db.EngineVersion, asked)
	}
	if engine.major(version) != engine.major(db.EngineVersion) && !in.AllowMajorVersionUpgrade {
		return badCombination("The AllowMajorVersionUpgrade flag must be present when upgrading to a new major version.")
	}
	deferChange(&db.PendingModifiedValues.EngineVersion, &version, db.EngineVersion)
	return nil
}

func (g *region) deferRename(db *dbInstance, asked *string) error {
	if asked == nil {
		return nil
	}
	name, err := parseIdentifier("NewDBInstanceIdentifier", *asked, 63)
	if err != nil {
		return err
	}
	if name != db.DBInstanceIdentifier && name != valueOr(db.PendingModifiedValues.DBInstanceIdentifier, "") && g.nameTaken(name) {
		return errDatabaseExists
	}
	deferChange(&db.PendingModifiedValues.DBInstanceIdentifier, &name, db.DBInstanceIdentifier)
	return nil
}

func (g *region) deferMove(db *dbInstance, asked *string) error {
	if asked == nil {
		return nil
	}
	group, err := g.subnetGroupOrDefault(*asked)
	if err != nil {
		return err
	}
	if group != db.DBSubnetGroup && group.VpcId == db.DBSubnetGroup.VpcId {
		return refuse("InvalidVPCNetworkStateFault", "You cannot move DB instance %s to subnet group %s. The specified DB subnet group and DB instance are in the same VPC.",
			db.DBInstanceIdentifier, group.DBSubnetGroupName)
	}
	deferChange(&db.PendingModifiedValues.DBSubnetGroupName, new(group.DBSubnetGroupName), db.DBSubnetGroup.DBSubnetGroupName)
	return nil
}

func (g *region) applyPending(db *dbInstance) {
	pending := db.PendingModifiedValues
	db.PendingModifiedValues = pendingValues{}
	setIfGiven(&db.DBInstanceIdentifier, pending.DBInstanceIdentifier)
	setIfGiven(&db.DBInstanceClass, pending.DBInstanceClass)
	setIfGiven(&db.EngineVersion, pending.EngineVersion)
	setIfGiven(&db.StorageType, pending.StorageType)
	setIfGiven(&db.CACertificateIdentifier, pending.CACertificateIdentifier)
	setIfGiven(&db.LicenseModel, pending.LicenseModel)
	setIfGiven(&db.AllocatedStorage, pending.AllocatedStorage)
	setIfGiven(&db.Iops, pending.Iops)
	setIfGiven(&db.StorageThroughput, pending.StorageThroughput)
	setIfGiven(&db.BackupRetentionPeriod, pending.BackupRetentionPeriod)
	setIfGiven(&db.MultiAZ, pending.MultiAZ)
	setIfGiven(&db.IAMDatabaseAuthenticationEnabled, pending.IAMDatabaseAuthenticationEnabled)
	setIfGiven(&db.DedicatedLogVolume, pending.DedicatedLogVolume)
	db.DBInstanceArn = g.arn("rds", "db:"+db.DBInstanceIdentifier)
	db.derivePerformance()
	if pending.DBSubnetGroupName != nil {
		db.DBSubnetGroup = g.subnetGroups[*pending.DBSubnetGroupName]
	}
	if pending.EngineVersion != nil && strings.HasPrefix(db.DBParameterGroups[0].DBParameterGroupName, defaultParameterGroup) {
		db.DBParameterGroups = []parameterGroupStatus{{defaultParameterGroup + parameterFamily(db.Engine, db.EngineVersion), "in-sync"}}
	}
}
