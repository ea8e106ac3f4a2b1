package aws

import (
	"cmp"
	"context"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/rds"
	rdstypes "github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/kedge/kedge/executors"
)

func instancePages(c *client, in rds.DescribeDBInstancesInput) pager[rdstypes.DBInstance] {
	in.MaxRecords = cmp.Or(in.MaxRecords, new(int32(rdsPageSize)))
	pages := rds.NewDescribeDBInstancesPaginator(c.rds, &in)
	return pagesOf(pages, func(p *rds.DescribeDBInstancesOutput) []rdstypes.DBInstance { return p.DBInstances })
}

func describeInstances(ctx context.Context, c *client, in rds.DescribeDBInstancesInput) ([]executors.Observation[instance], error) {
	found, err := instancePages(c, in).all(ctx)
	return each(found, func(db rdstypes.DBInstance) executors.Observation[instance] { return observeInstance(c.region, db) }), err
}

func instancesWithResourceID(ctx context.Context, c *client, id string) ([]executors.Observation[instance], error) {
	filter := rdstypes.Filter{Name: new("dbi-resource-id"), Values: []string{id}}
	found, err := describeInstances(ctx, c, rds.DescribeDBInstancesInput{Filters: []rdstypes.Filter{filter}})
	return where(found, func(o executors.Observation[instance]) bool { return value(o.State.ResourceID) == id }), unless(err, instanceNotFound)
}

func listInstances(ctx context.Context, c *client, resources []executors.Resource[instance]) ([]executors.Observation[instance], error) {
	return observeSurveyed(ctx, c, survey[string, rdstypes.DBInstance]{
		// RDS publishes no limit on a filter's values. More than a page of them would save nothing.
		scope: "instances", prices: prices{largestPage: rdsPageSize, pageCalls: 1, batch: rdsPageSize, batchCalls: 1},
		key: func(db rdstypes.DBInstance) string { return value(db.DBInstanceIdentifier) },
		list: func(size int32) pager[rdstypes.DBInstance] {
			return instancePages(c, rds.DescribeDBInstancesInput{MaxRecords: &size})
		},
		named: func(ctx context.Context, names []string) ([]rdstypes.DBInstance, error) {
			filter := rdstypes.Filter{Name: new("db-instance-id"), Values: names}
			found, err := instancePages(c, rds.DescribeDBInstancesInput{Filters: []rdstypes.Filter{filter}}).all(ctx)
			return found, unless(err, instanceNotFound)
		},
	}, resources, func(r executors.Resource[instance], db rdstypes.DBInstance) (*executors.Observation[instance], error) {
		if o := observeInstance(c.region, db); !isUsurper(r, o.State) {
			return &o, nil
		}
		return nil, nil
	})
}

// readInstance follows an instance that was renamed, since taking it for gone would make a second
// database, and passes over a stranger that has taken its identifier.
func readInstance(ctx context.Context, c *client, r executors.Resource[instance]) (*executors.Observation[instance], error) {
	if isResourceID(r.ID) {
		return readInstanceByResourceID(ctx, c, r)
	}
	if r.ID == "" {
		return nil, invalidf("an instance cannot be read without its identifier")
	}
	named, err := describeInstances(ctx, c, rds.DescribeDBInstancesInput{DBInstanceIdentifier: new(strings.ToLower(r.ID))})
	switch {
	case hasCode(err, instanceNotFound):
	case err != nil:
		return nil, err
	case len(named) != 1:
		return nil, incompleteReply("DescribeDBInstances")
	case !isUsurper(r, named[0].State):
		return &named[0], nil
	}
	if r.Last == nil || r.Last.ResourceID == nil {
		return nil, nil
	}
	candidates, err := instancesWithResourceID(ctx, c, *r.Last.ResourceID)
	if at := slices.IndexFunc(candidates, func(o executors.Observation[instance]) bool { return isKnown(r, o.State) }); at >= 0 {
		return &candidates[at], nil
	}
	return nil, err
}

// readInstanceByResourceID serves an external name in Upbound's form. It does not rely on the id
// being unique, which it is not on every endpoint that speaks RDS's API.
func readInstanceByResourceID(ctx context.Context, c *client, r executors.Resource[instance]) (*executors.Observation[instance], error) {
	candidates, err := instancesWithResourceID(ctx, c, r.ID)
	if err != nil {
		return nil, err
	}
	if r.Last != nil && value(r.Last.ResourceID) == r.ID && r.Last.CreateTime != nil {
		candidates = where(candidates, func(o executors.Observation[instance]) bool { return isKnown(r, o.State) })
	}
	if len(candidates) == 0 {
		return nil, nil
	}
	if len(candidates) > 1 {
		candidates = where(candidates, func(o executors.Observation[instance]) bool {
			return isKnown(r, o.State) || strings.EqualFold(o.ID, value(r.Want.Identifier))
		})
	}
	if len(candidates) != 1 {
		return nil, refusedf("more than one instance has the resource id %s: use the identifier as the external name", r.ID)
	}
	return &candidates[0], nil
}

// isKnown reports whether the instance is provably the resource's own.
func isKnown(r executors.Resource[instance], found instance) bool {
	owner, last := found.Tags[executors.OwnerTag], value(r.Last)
	if owner != "" && owner == r.Owner {
		return true
	}
	sameBirth := last.CreateTime != nil && *last.CreateTime == value(found.CreateTime) && value(last.ResourceID) == value(found.ResourceID)
	// A replica can pass for its source in all of that.
	isSource := rdsName(value(last.ReplicateSourceDB)) == value(found.Identifier) && found.ReplicateSourceDB == nil
	return sameBirth && !isSource
}

// isUsurper reports whether the instance that has the resource's identifier is a different one.
func isUsurper(r executors.Resource[instance], found instance) bool {
	return r.Last != nil && r.Last.ResourceID != nil && *r.Last.ResourceID != value(found.ResourceID) && !isKnown(r, found)
}

func instancePhase(status string) executors.Phase {
	switch status {
	case "available", "storage-optimization": // the second lasts hours, and allows other changes
		return executors.Available
	case "creating":
		return executors.Creating
	case "deleting", "delete-precheck":
		return executors.Deleting
	case "backing-up", "converting-to-vpc", "maintenance", "modifying", "moving-to-vpc", "rebooting", "renaming",
		"resetting-master-credentials", "storage-config-upgrade", "storage-initialization", "upgrading":
		return executors.Modifying
	}
	if strings.HasPrefix(status, "configuring-") {
		return executors.Modifying
	}
	return executors.Unavailable
}

func observeInstance(region string, db rdstypes.DBInstance) executors.Observation[instance] {
	state := instanceSettings(db)
	state.Region = &region
	state.setMemberships(db)
	state.setOutputs(db)
	state.overlay(value(db.PendingModifiedValues))

	o := executors.Observation[instance]{
		ID: value(db.DBInstanceIdentifier), ExternalName: value(db.DbiResourceId), State: state,
		Phase: instancePhase(value(db.DBInstanceStatus)), Connection: map[string]string{},
	}
	if o.Phase != executors.Available {
		o.Detail = value(db.DBInstanceStatus)
	}
	if db.MasterUsername != nil {
		o.Connection["username"] = *db.MasterUsername
	}
	if state.Endpoint != nil {
		o.Connection["endpoint"], o.Connection["address"], o.Connection["host"] = *state.Endpoint, *state.Address, *state.Address
		o.Connection["port"] = strconv.Itoa(int(value(db.Endpoint.Port)))
	}
	return o
}

func instanceSettings(db rdstypes.DBInstance) instance {
	return instance{
		Identifier: db.DBInstanceIdentifier, InstanceClass: db.DBInstanceClass, Tags: fromRDSTags(db.TagList),

		Engine: db.Engine, EngineVersion: db.EngineVersion, EngineLifecycleSupport: db.EngineLifecycleSupport,
		AutoMinorVersionUpgrade: db.AutoMinorVersionUpgrade, MaintenanceWindow: db.PreferredMaintenanceWindow,
		LicenseModel: db.LicenseModel, DBName: db.DBName, Timezone: db.Timezone,
		CharacterSetName: db.CharacterSetName, NcharCharacterSetName: db.NcharCharacterSetName,

		AllocatedStorage: db.AllocatedStorage, MaxAllocatedStorage: db.MaxAllocatedStorage, StorageType: db.StorageType,
		IOPS: db.Iops, StorageThroughput: db.StorageThroughput, DedicatedLogVolume: db.DedicatedLogVolume,
		StorageEncrypted: db.StorageEncrypted, KMSKeyID: db.KmsKeyId,

		Username: db.MasterUsername, IAMAuthentication: db.IAMDatabaseAuthenticationEnabled,
		ManageMasterUserPassword: new(db.MasterUserSecret != nil), MasterUserSecretKMSKeyID: value(db.MasterUserSecret).KmsKeyId,
		CustomIAMInstanceProfile: db.CustomIamInstanceProfile, CACertIdentifier: db.CACertificateIdentifier,

		AvailabilityZone: db.AvailabilityZone, MultiAZ: db.MultiAZ, PubliclyAccessible: db.PubliclyAccessible,
		Port:        cmp.Or(nonZero(value(db.Endpoint).Port), nonZero(db.DbInstancePort)),
		NetworkType: db.NetworkType, CustomerOwnedIPEnabled: db.CustomerOwnedIpEnabled,

		BackupRetentionPeriod: db.BackupRetentionPeriod, BackupWindow: db.PreferredBackupWindow, BackupTarget: db.BackupTarget,
		CopyTagsToSnapshot: db.CopyTagsToSnapshot, DeletionProtection: db.DeletionProtection,
		ReplicateSourceDB: nonZero(db.ReadReplicaSourceDBInstanceIdentifier), ReplicaMode: optional(string(db.ReplicaMode)),

		LogExports: db.EnabledCloudwatchLogsExports, MonitoringInterval: db.MonitoringInterval, MonitoringRoleARN: db.MonitoringRoleArn,
		DatabaseInsightsMode: optional(string(db.DatabaseInsightsMode)), PerformanceInsightsEnabled: db.PerformanceInsightsEnabled,
		PerformanceInsightsKey: db.PerformanceInsightsKMSKeyId, PerformanceInsightsDays: db.PerformanceInsightsRetentionPeriod,
	}
}

// setMemberships leaves out the groups that the instance is already on its way out of.
func (i *instance) setMemberships(db rdstypes.DBInstance) {
	stays := func(status *string) bool { return !strings.Contains(value(status), "remov") }
	i.DBSubnetGroupName = value(db.DBSubnetGroup).DBSubnetGroupName
	i.ParameterGroupName = first(db.DBParameterGroups).DBParameterGroupName
	i.OptionGroupName = first(where(db.OptionGroupMemberships, func(m rdstypes.OptionGroupMembership) bool { return stays(m.Status) })).OptionGroupName

	groups := where(db.VpcSecurityGroups, func(m rdstypes.VpcSecurityGroupMembership) bool { return stays(m.Status) })
	i.VPCSecurityGroupIDs = sorted(each(groups, func(m rdstypes.VpcSecurityGroupMembership) string { return value(m.VpcSecurityGroupId) }))

	domain := first(where(db.DomainMemberships, func(m rdstypes.DomainMembership) bool { return stays(m.Status) }))
	i.Domain, i.DomainAuthSecretARN, i.DomainDNSIPs = domain.Domain, domain.AuthSecretArn, sorted(domain.DnsIps)
	i.DomainFQDN, i.DomainIAMRoleName, i.DomainOU = domain.FQDN, domain.IAMRoleName, domain.OU
}

func (i *instance) setOutputs(db rdstypes.DBInstance) {
	i.ID, i.ResourceID, i.ARN, i.Status = db.DbiResourceId, db.DbiResourceId, db.DBInstanceArn, db.DBInstanceStatus
	i.EngineVersionActual, i.UpgradeRolloutOrder = db.EngineVersion, optional(string(db.UpgradeRolloutOrder))
	i.Replicas = sorted(db.ReadReplicaDBInstanceIdentifiers)
	if created := db.InstanceCreateTime; created != nil {
		i.CreateTime = new(created.UTC().Format(time.RFC3339Nano))
	}
	if e := value(db.Endpoint); value(e.Address) != "" {
		i.Address, i.HostedZoneID = e.Address, e.HostedZoneId
		i.Endpoint = new(net.JoinHostPort(*e.Address, strconv.Itoa(int(value(e.Port)))))
	}
	if e := db.ListenerEndpoint; e != nil {
		i.ListenerEndpoint = []dbEndpoint{{Address: e.Address, HostedZoneID: e.HostedZoneId, Port: e.Port}}
	}
	if s := db.MasterUserSecret; s != nil {
		i.MasterUserSecret = []masterUserSecret{{KMSKeyID: s.KmsKeyId, SecretARN: s.SecretArn, SecretStatus: s.SecretStatus}}
	}
}

// overlay shows accepted changes as made, so that one waiting for its window is not sent again.
func (i *instance) overlay(pending rdstypes.PendingModifiedValues) {
	i.AllocatedStorage = cmp.Or(pending.AllocatedStorage, i.AllocatedStorage)
	i.BackupRetentionPeriod = cmp.Or(pending.BackupRetentionPeriod, i.BackupRetentionPeriod)
	i.CACertIdentifier = cmp.Or(pending.CACertificateIdentifier, i.CACertIdentifier)
	i.DBSubnetGroupName = cmp.Or(pending.DBSubnetGroupName, i.DBSubnetGroupName)
	i.DedicatedLogVolume = cmp.Or(pending.DedicatedLogVolume, i.DedicatedLogVolume)
	i.EngineVersion = cmp.Or(pending.EngineVersion, i.EngineVersion)
	i.IAMAuthentication = cmp.Or(pending.IAMDatabaseAuthenticationEnabled, i.IAMAuthentication)
	i.InstanceClass = cmp.Or(pending.DBInstanceClass, i.InstanceClass)
	i.IOPS = cmp.Or(pending.Iops, i.IOPS)
	i.LicenseModel = cmp.Or(pending.LicenseModel, i.LicenseModel)
	i.MultiAZ = cmp.Or(pending.MultiAZ, i.MultiAZ)
	i.Port = cmp.Or(pending.Port, i.Port)
	i.StorageThroughput = cmp.Or(pending.StorageThroughput, i.StorageThroughput)
	i.StorageType = cmp.Or(pending.StorageType, i.StorageType)

	logs := value(pending.PendingCloudwatchLogsExports)
	i.LogExports = slices.Compact(sorted(without(slices.Concat(i.LogExports, logs.LogTypesToEnable), logs.LogTypesToDisable)))
}
