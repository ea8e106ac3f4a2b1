package aws

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

type createDBInstanceInput struct {
	dbSettings
	Engine, MasterUsername, DBName           string
	AvailabilityZone, KmsKeyId, BackupTarget string
	Port                                     int
	StorageEncrypted                         bool
	EnableCloudwatchLogsExports              []string `query:"EnableCloudwatchLogsExports.member"`
	Tags                                     tags     `query:"Tags.Tag"`
}

var sqlName = regexp.MustCompile(`^[A-Za-z]\w{0,62}$`)

func createDBInstance(r *request, in *createDBInstanceInput) (any, error) {
	g := r.region
	db, err := g.newDatabase(in)
	if err != nil {
		return nil, err
	}
	if g.nameTaken(db.DBInstanceIdentifier) {
		return nil, errDatabaseExists
	}
	if err := g.place(db, in); err != nil {
		return nil, err
	}
	if err := g.applySettings(db, &in.dbSettings); err != nil {
		return nil, err
	}
	if err := cmp.Or(g.checkDatabase(db), db.checkPerformance(&in.dbSettings), db.TagList.add(in.Tags, "InvalidParameterValue")); err != nil {
		return nil, err
	}
	db.derivePerformance()
	r.beginTransition(db, dbCreating)
	g.databases[db.DBInstanceIdentifier], g.databasesByResourceID[db.DbiResourceId] = db, db
	g.indexDependencies(db, nil)
	return dbInstanceResult{db}, nil
}

var errDatabaseExists = refuse("DBInstanceAlreadyExists", "DB instance already exists")

// nameTaken counts the names that instances are waiting to be renamed to.
func (g *region) nameTaken(name string) bool {
	return g.databases[name] != nil || g.databaseUsing(dependency{onName, name}) != nil
}

// newDatabase fills in what is fixed at creation, and RDS's defaults for the rest.
func (g *region) newDatabase(in *createDBInstanceInput) (*dbInstance, error) {
	name, err := parseIdentifier("DBInstanceIdentifier", in.DBInstanceIdentifier, 63)
	if err != nil {
		return nil, err
	}
	engineName := strings.ToLower(in.Engine)
	engine, knownEngine := dbEngines[engineName]
	version, knownVersion := engine.fullVersion(valueOr(in.EngineVersion, ""))
	switch {
	case !knownEngine:
		return nil, badValue("Invalid DB engine '%s'. The sandbox runs postgres, mysql and mariadb.", in.Engine)
	case !knownVersion:
		return nil, badCombination("Cannot find version %s for %s", *in.EngineVersion, engineName)
	case !sqlName.MatchString(in.MasterUsername):
		return nil, badValue("Invalid master user name")
	case in.DBName != "" && !sqlName.MatchString(in.DBName):
		return nil, badValue("DBName must begin with a letter and contain only alphanumeric characters.")
	case in.KmsKeyId != "" && !in.StorageEncrypted:
		return nil, badCombination("You cannot specify a KMS key when storage encryption is not enabled.")
	}
	storageType := "gp2"
	if valueOr(in.Iops, 0) > 0 {
		storageType = "io1"
	}
	db := &dbInstance{
		DBInstanceIdentifier: name, DBInstanceArn: g.arn("rds", "db:"+name), DbiResourceId: upperID("db-", 26),
		DBInstanceStatus: dbCreating, DBInstanceClass: valueOr(in.DBInstanceClass, ""),
		Engine: engineName, EngineVersion: version, EngineLifecycleSupport: "open-source-rds-extended-support",
		LicenseModel: valueOr(in.LicenseModel, engine.license), MasterUsername: in.MasterUsername, DBName: in.DBName,

		AllocatedStorage: valueOr(in.AllocatedStorage, 0), StorageType: valueOr(in.StorageType, storageType),
		Iops: valueOr(in.Iops, 0), StorageThroughput: valueOr(in.StorageThroughput, 0),
		StorageEncrypted: in.StorageEncrypted, DedicatedLogVolume: valueOr(in.DedicatedLogVolume, false),

		NetworkType: "IPV4", MultiAZ: valueOr(in.MultiAZ, false), port: cmp.Or(in.Port, engine.port),
		CACertificateIdentifier:          valueOr(in.CACertificateIdentifier, "rds-ca-rsa2048-g1"),
		IAMDatabaseAuthenticationEnabled: valueOr(in.EnableIAMDatabaseAuthentication, false),

		BackupRetentionPeriod: valueOr(in.BackupRetentionPeriod, 1), BackupTarget: cmp.Or(in.BackupTarget, "region"),
		PreferredBackupWindow: "07:10-07:40", PreferredMaintenanceWindow: "sun:05:20-sun:05:50", AutoMinorVersionUpgrade: true,
		DatabaseInsightsMode: "standard", EnabledCloudwatchLogsExports: slices.Sorted(slices.Values(in.EnableCloudwatchLogsExports)),

		DBParameterGroups:      []parameterGroupStatus{{defaultParameterGroup + parameterFamily(engineName, version), "in-sync"}},
		OptionGroupMemberships: []optionGroupStatus{{"default:" + engineName + "-" + strings.ReplaceAll(engine.major(version), ".", "-"), "in-sync"}},
	}
	if in.StorageEncrypted {
		db.KmsKeyId = g.kmsKeyARN(in.KmsKeyId)
	}
	return db, nil
}

// place puts an instance into a subnet group and a zone, with that VPC's default security group.
func (g *region) place(db *dbInstance, in *createDBInstanceInput) error {
	group, err := g.subnetGroupOrDefault(valueOr(in.DBSubnetGroupName, defaultSubnetGroup))
	if err != nil {
		return err
	}
	defaultGroup := g.groupNamed(group.VpcId, defaultGroupName)
	db.DBSubnetGroup, db.AvailabilityZone = group, cmp.Or(in.AvailabilityZone, group.Subnets[0].SubnetAvailabilityZone.Name)
	switch {
	case defaultGroup == nil:
		return refuse("InvalidVPCNetworkStateFault", "The VPC %s of the DB subnet group no longer exists.", group.VpcId)
	case db.MultiAZ && in.AvailabilityZone != "":
		return badCombination("Requesting a specific availability zone is not valid for Multi-AZ instances.")
	case !slices.ContainsFunc(group.Subnets, func(s dbSubnet) bool { return s.SubnetAvailabilityZone.Name == db.AvailabilityZone }):
		return refuse("InvalidVPCNetworkStateFault", "The DB subnet group has no subnet in the availability zone %s.", db.AvailabilityZone)
	}
	db.VpcSecurityGroups = []groupMembership{{defaultGroup.GroupId, "active"}}
	db.PubliclyAccessible = group.DBSubnetGroupName == defaultSubnetGroup
	return nil
}
