package aws

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// dbSettings are the parameters that creating and modifying an instance share.
type dbSettings struct {
	DBInstanceIdentifier string

	// On a modify, these wait for the maintenance window unless ApplyImmediately is set.
	DBInstanceClass, EngineVersion, StorageType, DBSubnetGroupName   *string
	CACertificateIdentifier, LicenseModel                            *string
	AllocatedStorage, Iops, StorageThroughput, BackupRetentionPeriod *int
	MultiAZ, EnableIAMDatabaseAuthentication, DedicatedLogVolume     *bool

	MasterUserPassword                                                          *secret
	VpcSecurityGroupIds                                                         []string `query:"VpcSecurityGroupIds.VpcSecurityGroupId"`
	DBParameterGroupName, OptionGroupName, NetworkType, EngineLifecycleSupport  *string
	PreferredBackupWindow, PreferredMaintenanceWindow                           *string
	MonitoringRoleArn, DatabaseInsightsMode                                     *string
	PerformanceInsightsKMSKeyId, MasterUserSecretKmsKeyId                       string
	MaxAllocatedStorage, MonitoringInterval, PerformanceInsightsRetentionPeriod *int
	PubliclyAccessible, AutoMinorVersionUpgrade, CopyTagsToSnapshot             *bool
	DeletionProtection, EnablePerformanceInsights, ManageMasterUserPassword     *bool
}

// applySettings makes the changes that never wait for a maintenance window.
func (g *region) applySettings(db *dbInstance, in *dbSettings) error {
	setIfGiven(&db.NetworkType, in.NetworkType)
	setIfGiven(&db.EngineLifecycleSupport, in.EngineLifecycleSupport)
	setIfGiven(&db.PubliclyAccessible, in.PubliclyAccessible)
	setIfGiven(&db.AutoMinorVersionUpgrade, in.AutoMinorVersionUpgrade)
	setIfGiven(&db.CopyTagsToSnapshot, in.CopyTagsToSnapshot)
	setIfGiven(&db.DeletionProtection, in.DeletionProtection)
	setIfGiven(&db.MaxAllocatedStorage, in.MaxAllocatedStorage)
	db.PreferredBackupWindow = valueOr(in.PreferredBackupWindow, db.PreferredBackupWindow)
	db.PreferredMaintenanceWindow = strings.ToLower(valueOr(in.PreferredMaintenanceWindow, db.PreferredMaintenanceWindow))
	if in.OptionGroupName != nil {
		db.OptionGroupMemberships = []optionGroupStatus{{strings.ToLower(*in.OptionGroupName), "in-sync"}}
	}
	g.applyMonitoring(db, in)
	if len(in.VpcSecurityGroupIds) > 0 {
		db.VpcSecurityGroups = nil
		for _, id := range slices.Compact(slices.Sorted(slices.Values(in.VpcSecurityGroupIds))) {
			db.VpcSecurityGroups = append(db.VpcSecurityGroups, groupMembership{id, "active"})
		}
	}
	if in.DBParameterGroupName != nil {
		group, err := g.findParameterGroup(*in.DBParameterGroupName)
		if err != nil {
			return err
		}
		db.DBParameterGroups = []parameterGroupStatus{{group.DBParameterGroupName, "in-sync"}}
	}
	return g.applyPassword(db, in)
}

func (g *region) applyMonitoring(db *dbInstance, in *dbSettings) {
	setIfGiven(&db.MonitoringInterval, in.MonitoringInterval)
	setIfGiven(&db.MonitoringRoleArn, in.MonitoringRoleArn)
	setIfGiven(&db.DatabaseInsightsMode, in.DatabaseInsightsMode)
	setIfGiven(&db.PerformanceInsightsEnabled, in.EnablePerformanceInsights)
	if db.PerformanceInsightsEnabled {
		db.PerformanceInsightsKMSKeyId = g.kmsKeyARN(cmp.Or(in.PerformanceInsightsKMSKeyId, db.PerformanceInsightsKMSKeyId))
		db.PerformanceInsightsRetentionPeriod = valueOr(in.PerformanceInsightsRetentionPeriod, cmp.Or(db.PerformanceInsightsRetentionPeriod, 7))
	} else {
		db.PerformanceInsightsKMSKeyId, db.PerformanceInsightsRetentionPeriod = "", 0
	}
}

// applyPassword checks a password and then forgets it.
func (g *region) applyPassword(db *dbInstance, in *dbSettings) error {
	managed := valueOr(in.ManageMasterUserPassword, db.MasterUserSecret != nil)
	password := string(valueOr(in.MasterUserPassword, ""))
	switch {
	case managed && in.MasterUserPassword != nil:
		return badCombination("MasterUserPassword and ManageMasterUserPassword are mutually exclusive.")
	case managed:
		if db.MasterUserSecret == nil {
			db.MasterUserSecret = &masterUserSecret{g.arn("secretsmanager", "secret:rds!db-"+newUUID()), "active", g.kmsKeyARN(in.MasterUserSecretKmsKeyId)}
		}
	case in.MasterUserPassword == nil:
		if db.DBInstanceStatus == dbCreating || db.MasterUserSecret != nil {
			return badValue("The parameter MasterUserPassword must be provided and must not be blank.")
		}
	case len(password) < 8 || len(password) > 128:
		return badValue("The parameter MasterUserPassword is not a valid password because it is shorter than 8 characters or too long.")
	case strings.ContainsFunc(password, func(c rune) bool { return c <= ' ' || c > '~' || strings.ContainsRune(`/@"`, c) }):
		return badValue(`The parameter MasterUserPassword is not a valid password. Only printable ASCII characters besides '/', '@', '"', ' ' may be used.`)
	default:
		db.MasterUserSecret, db.PendingModifiedValues.MasterUserPassword = nil, "****"
	}
	return nil
}

// kmsKeyARN spells a key as RDS reads it back. Aliases all stand for the account's default key.
func (g *region) kmsKeyARN(key string) string {
	if key == "" || strings.HasPrefix(key, "alias/") {
		key = "00000000-0000-4000-a000-000000000000"
	}
	if strings.HasPrefix(key, "arn:") {
		return key
	}
	return g.arn("kms", "key/"+key)
}

const clockTime = `([01]\d|2[0-3]):[0-5]\d`

var (
	backupWindow      = regexp.MustCompile(`^` + clockTime + `-` + clockTime + `$`)
	maintenanceWindow = regexp.MustCompile(`^(mon|tue|wed|thu|fri|sat|sun):` + clockTime + `-(mon|tue|wed|thu|fri|sat|sun):` + clockTime + `$`)
)

// checkDatabase refuses an instance that RDS would not run.
func (g *region) checkDatabase(db *dbInstance) error {
	switch {
	case !instanceClass.MatchString(db.DBInstanceClass):
		return badValue("Invalid DB Instance class: %s", db.DBInstanceClass)
	case db.port < 1150 || db.port > 65535:
		return badValue("Invalid port %d. It must be between 1150 and 65535.", db.port)
	case db.BackupRetentionPeriod < 0 || db.BackupRetentionPeriod > 35:
		return badValue("Invalid backup retention period: %d. Retention period must be between 0 and 35.", db.BackupRetentionPeriod)
	case !backupWindow.MatchString(db.PreferredBackupWindow):
		return badValue("Invalid backup window '%s'. It must have the format hh24:mi-hh24:mi.", db.PreferredBackupWindow)
	case !maintenanceWindow.MatchString(db.PreferredMaintenanceWindow):
		return badValue("Invalid maintenance window '%s'. It must have the format ddd:hh24:mi-ddd:hh24:mi.", db.PreferredMaintenanceWindow)
	case !slices.Contains([]int{0, 1, 5, 10, 15, 30, 60}, db.MonitoringInterval):
		return badValue("Invalid monitoring interval %d. It must be 0, 1, 5, 10, 15, 30 or 60.", db.MonitoringInterval)
	case db.MonitoringInterval > 0 && db.MonitoringRoleArn == "":
		return badCombination("A MonitoringRoleARN value is required if you specify a MonitoringInterval value other than 0.")
	}
	for _, log := range db.EnabledCloudwatchLogsExports {
		if !slices.Contains(dbEngines[db.Engine].logTypes, log) {
			return badCombination("You cannot use the log types '%s' with engine version %s %s.", log, db.Engine, db.EngineVersion)
		}
	}
	for _, member := range db.VpcSecurityGroups {
		group := g.groups[member.VpcSecurityGroupId]
		if group == nil {
			return badValue("Invalid security group , groupId= %s, groupName=.", member.VpcSecurityGroupId)
		}
		if group.VpcId != db.DBSubnetGroup.VpcId {
			return badCombination("The DB instance and EC2 security group are in different VPCs. The DB instance is in %s and the EC2 security group is in %s",
				db.DBSubnetGroup.VpcId, group.VpcId)
		}
	}
	parameters, err := g.findParameterGroup(db.DBParameterGroups[0].DBParameterGroupName)
	if err != nil {
		return err
	}
	if family := parameterFamily(db.Engine, db.EngineVersion); parameters.DBParameterGroupFamily != family {
		return badCombination("The parameter group %s with DBParameterGroupFamily %s can't be used for this instance. Use a parameter group with DBParameterGroupFamily %s.",
			parameters.DBParameterGroupName, parameters.DBParameterGroupFamily, family)
	}
	return db.checkStorage()
}

// gp3Threshold is the size in GiB below which a gp3 volume's performance is fixed.
const gp3Threshold = 400

func (db *dbInstance) checkStorage() error {
	switch {
	case !slices.Contains([]string{"standard", "gp2", "gp3", "io1", "io2"}, db.StorageType):
		return badValue("Invalid storage type: %s", db.StorageType)
	case db.AllocatedStorage < 5 || db.AllocatedStorage > 65536:
		return badCombination("Invalid storage size for engine name %s and storage type %s: %d", db.Engine, db.StorageType, db.AllocatedStorage)
	case db.MaxAllocatedStorage != 0 && db.MaxAllocatedStorage < db.AllocatedStorage:
		return badCombination("Max storage size must be greater than storage size")
	case strings.HasPrefix(db.StorageType, "io") && db.Iops == 0:
		return badCombination("The storage type %s requires iops to be specified.", db.StorageType)
	}
	return nil
}

// checkPerformance refuses IOPS and throughput on storage that cannot have them set.
func (db *dbInstance) checkPerformance(in *dbSettings) error {
	if valueOr(in.Iops, 0) == 0 && valueOr(in.StorageThroughput, 0) == 0 {
		return nil
	}
	if db.StorageType == "gp2" || db.StorageType == "standard" {
		return badCombination("You can't specify IOPS or storage throughput for storage type %s.", db.StorageType)
	}
	if db.StorageType == "gp3" && db.AllocatedStorage < gp3Threshold {
		return badCombination("You can't specify IOPS or storage throughput for engine %s and a storage size less than %d.", db.Engine, gp3Threshold)
	}
	return nil
}

// derivePerformance sets the IOPS and throughput that come with a storage type and size.
func (db *dbInstance) derivePerformance() {
	switch {
	case db.StorageType == "gp3" && db.AllocatedStorage < gp3Threshold:
		db.Iops, db.StorageThroughput = 3000, 125
	case db.StorageType == "gp3":
		db.Iops, db.StorageThroughput = max(db.Iops, 12000), max(db.StorageThroughput, 500)
	case strings.HasPrefix(db.StorageType, "io"):
		db.StorageThroughput = 0
	default:
		db.Iops, db.StorageThroughput = 0, 0
	}
}
