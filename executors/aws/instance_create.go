package aws

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/rds"
	rdstypes "github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/kedge/kedge/executors"
)

// No engine reserves this name, as PostgreSQL does "admin".
const defaultUsername = "dbadmin"

func createInstance(ctx context.Context, c *client, r executors.Resource[instance]) (string, error) {
	if err := checkNewInstance(r); err != nil {
		return "", err
	}
	id, want := strings.ToLower(cmp.Or(r.ID, instanceID(r))), r.Want
	want.dropInertSettings()
	var err error
	switch {
	case value(want.ReplicateSourceDB) != "":
		_, err = c.rds.CreateDBInstanceReadReplica(ctx, replicaInput(id, want))
	case value(want.SnapshotIdentifier) != "":
		_, err = c.rds.RestoreDBInstanceFromDBSnapshot(ctx, snapshotRestoreInput(id, want))
	case want.RestoreToPointInTime != nil:
		err = restoreToPointInTime(ctx, c, id, want)
	default:
		_, err = c.rds.CreateDBInstance(ctx, emptyInstanceInput(id, want, r.Password))
	}
	return createdName(id, err)
}

func checkNewInstance(r executors.Resource[instance]) error {
	want := r.Want
	origins := where([]bool{value(want.ReplicateSourceDB) != "", value(want.SnapshotIdentifier) != "", want.RestoreToPointInTime != nil},
		func(declared bool) bool { return declared })
	switch {
	case isResourceID(r.ID):
		return invalidf("no instance has the resource id %s, and only RDS can give one out: correct or remove the external name", r.ID)
	case len(origins) > 1:
		return invalidf("spec.forProvider takes only one of replicateSourceDb, snapshotIdentifier and restoreToPointInTime")
	case want.isCopy() && (want.PasswordSecretRef != nil || value(want.AutoGeneratePassword)):
		return invalidf("a replica or restored instance starts with its source's password: " +
			"add spec.forProvider.passwordSecretRef or autoGeneratePassword only once it is ready")
	case value(want.ManageMasterUserPassword) && want.PasswordSecretRef != nil:
		return invalidf("spec.forProvider takes only one of manageMasterUserPassword and passwordSecretRef")
	case !want.isCopy() && value(want.Engine) == "":
		return invalidf("spec.forProvider.engine is required to create an instance")
	default:
		return nil
	}
}

func emptyInstanceInput(id string, w instance, password string) *rds.CreateDBInstanceInput {
	if value(w.ManageMasterUserPassword) {
		password = ""
	}
	return &rds.CreateDBInstanceInput{
		DBInstanceIdentifier: &id, DBInstanceClass: w.InstanceClass, Tags: toRDSTags(w.Tags),

		Engine: w.Engine, EngineVersion: w.EngineVersion, EngineLifecycleSupport: w.EngineLifecycleSupport,
		AutoMinorVersionUpgrade: w.AutoMinorVersionUpgrade, PreferredMaintenanceWindow: w.MaintenanceWindow,
		LicenseModel: w.LicenseModel, DBName: w.DBName, Timezone: w.Timezone,
		CharacterSetName: w.CharacterSetName, NcharCharacterSetName: w.NcharCharacterSetName,
		OptionGroupName: w.OptionGroupName, DBParameterGroupName: w.ParameterGroupName,

		AllocatedStorage: w.AllocatedStorage, MaxAllocatedStorage: w.autoscalingLimit(), StorageType: w.StorageType,
		Iops: w.IOPS, StorageThroughput: w.StorageThroughput, DedicatedLogVolume: w.DedicatedLogVolume,
		StorageEncrypted: w.StorageEncrypted, KmsKeyId: w.KMSKeyID,

		MasterUsername: new(cmp.Or(value(w.Username), defaultUsername)), MasterUserPassword: optional(password),
		ManageMasterUserPassword: nonZero(w.ManageMasterUserPassword), MasterUserSecretKmsKeyId: w.MasterUserSecretKMSKeyID,
		EnableIAMDatabaseAuthentication: w.IAMAuthentication, CustomIamInstanceProfile: w.CustomIAMInstanceProfile,
		CACertificateIdentifier: w.CACertIdentifier,
		Domain:                  w.Domain, DomainAuthSecretArn: w.DomainAuthSecretARN, DomainDnsIps: sorted(w.DomainDNSIPs),
		DomainFqdn: w.DomainFQDN, DomainIAMRoleName: w.DomainIAMRoleName, DomainOu: w.DomainOU,

		AvailabilityZone: w.AvailabilityZone, MultiAZ: w.MultiAZ, DBSubnetGroupName: w.DBSubnetGroupName,
		VpcSecurityGroupIds: w.VPCSecurityGroupIDs, PubliclyAccessible: w.PubliclyAccessible, Port: w.Port,
		NetworkType: w.NetworkType, EnableCustomerOwnedIp: w.CustomerOwnedIPEnabled,

		BackupRetentionPeriod: w.BackupRetentionPeriod, PreferredBackupWindow: w.BackupWindow, BackupTarget: w.BackupTarget,
		CopyTagsToSnapshot: w.CopyTagsToSnapshot, DeletionProtection: w.DeletionProtection,

		EnableCloudwatchLogsExports: sorted(w.LogExports), MonitoringInterval: w.MonitoringInterval, MonitoringRoleArn: w.MonitoringRoleARN,
		DatabaseInsightsMode: rdstypes.DatabaseInsightsMode(value(w.DatabaseInsightsMode)), EnablePerformanceInsights: w.PerformanceInsightsEnabled,
		PerformanceInsightsKMSKeyId: w.PerformanceInsightsKey, PerformanceInsightsRetentionPeriod: w.PerformanceInsightsDays,
	}
}

// A copy is given what cannot change later and what decides who can reach its data. The first
// update sets the rest.

func replicaInput(id string, w instance) *rds.CreateDBInstanceReadReplicaInput {
	return &rds.CreateDBInstanceReadReplicaInput{
		DBInstanceIdentifier: &id, SourceDBInstanceIdentifier: w.ReplicateSourceDB, Tags: toRDSTags(w.Tags),
		DBInstanceClass: w.InstanceClass, StorageType: w.StorageType, Iops: w.IOPS, KmsKeyId: w.KMSKeyID,
		ReplicaMode: rdstypes.ReplicaMode(value(w.ReplicaMode)), AvailabilityZone: w.AvailabilityZone, MultiAZ: w.MultiAZ,
		DBSubnetGroupName: w.DBSubnetGroupName, VpcSecurityGroupIds: w.VPCSecurityGroupIDs, Port: w.Port,
		PubliclyAccessible: w.PubliclyAccessible, DeletionProtection: w.DeletionProtection,
		BackupTarget: w.BackupTarget, CustomIamInstanceProfile: w.CustomIAMInstanceProfile,
	}
}

func snapshotRestoreInput(id string, w instance) *rds.RestoreDBInstanceFromDBSnapshotInput {
	return &rds.RestoreDBInstanceFromDBSnapshotInput{
		DBInstanceIdentifier: &id, DBSnapshotIdentifier: w.SnapshotIdentifier, Tags: toRDSTags(w.Tags),
		DBInstanceClass: w.InstanceClass, StorageType: w.StorageType, Iops: w.IOPS, Engine: w.Engine,
		DBParameterGroupName: w.ParameterGroupName, OptionGroupName: w.OptionGroupName,
		AvailabilityZone: w.AvailabilityZone, MultiAZ: w.MultiAZ, Port: w.Port,
		DBSubnetGroupName: w.DBSubnetGroupName, VpcSecurityGroupIds: w.VPCSecurityGroupIDs,
		PubliclyAccessible: w.PubliclyAccessible, DeletionProtection: w.DeletionProtection,
		BackupTarget: w.BackupTarget, CustomIamInstanceProfile: w.CustomIAMInstanceProfile,
	}
}

func restoreToPointInTime(ctx context.Context, c *client, id string, w instance) error {
	point := w.RestoreToPointInTime
	in := &rds.RestoreDBInstanceToPointInTimeInput{
		TargetDBInstanceIdentifier: &id, Tags: toRDSTags(w.Tags), UseLatestRestorableTime: point.UseLatestRestorableTime,
		SourceDBInstanceIdentifier: point.SourceIdentifier, SourceDbiResourceId: point.SourceResourceID,
		SourceDBInstanceAutomatedBackupsArn: point.SourceBackupsARN,

		DBInstanceClass: w.InstanceClass, StorageType: w.StorageType, Iops: w.IOPS, Engine: w.Engine,
		DBParameterGroupName: w.ParameterGroupName, OptionGroupName: w.OptionGroupName,
		AvailabilityZone: w.AvailabilityZone, MultiAZ: w.MultiAZ, Port: w.Port,
		DBSubnetGroupName: w.DBSubnetGroupName, VpcSecurityGroupIds: w.VPCSecurityGroupIDs,
		PubliclyAccessible: w.PubliclyAccessible, DeletionProtection: w.DeletionProtection,
		BackupTarget: w.BackupTarget, CustomIamInstanceProfile: w.CustomIAMInstanceProfile,
	}
	if point.RestoreTime != nil {
		at, err := time.Parse(time.RFC3339, *point.RestoreTime)
		if err != nil {
			return invalidf("spec.forProvider.restoreToPointInTime.restoreTime must be a time such as 2030-01-31T23:45:00Z")
		}
		in.RestoreTime = &at
	}
	return errorOf(c.rds.RestoreDBInstanceToPointInTime(ctx, in))
}
