package estate

// kind is how one kind is declared, seeded, meddled with and read back.
type kind struct {
	apiVersion string
	// declared is the fields of forProvider that all claims share. patches bring in the rest.
	declared string
	patches  []fieldPatch
	// create makes an unmanaged one. drift changes a declared field, and read shows that field.
	create, drift, read request
	// The reply to read holds intact, and not drifted, while the resource is as declared.
	intact, drifted string
}

// fieldPatch copies a field of the claim's spec into forProvider.
type fieldPatch struct{ from, to string }

var (
	inRegion = fieldPatch{"region", "region"}
	inVPC    = fieldPatch{"vpc", "vpcIdRef.name"}
	// tagged lets a resource whose id the cloud picks be found without asking kedge.
	tagged = fieldPatch{"name", "tags.stack"}
)

const (
	trustPolicy = `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"Service":"ec2.amazonaws.com"},"Action":"sts:AssumeRole"}]}`
	recordSet   = "&ChangeBatch.Changes.1.ResourceRecordSet."
	upsert      = "Id={zone}&ChangeBatch.Changes.1.Action=UPSERT" + recordSet + "Name={host}" + recordSet + "Type=A" + recordSet + "TTL=300" +
		recordSet + "ResourceRecords.1.Value="
)

var kinds = map[Kind]kind{
	SecurityGroup: {
		apiVersion: "ec2.aws.upbound.io/v1beta1",
		declared: "description: A stack, tags: {team: shop}, ingress: [{protocol: tcp, fromPort: 443, toPort: 443, cidrBlocks: [10.0.0.0/8]}, " +
			"{protocol: tcp, fromPort: 5432, toPort: 5432, cidrBlocks: [10.0.0.0/16]}]",
		patches: []fieldPatch{inRegion, inVPC, tagged},
		create:  request{"ec2:CreateSecurityGroup", "GroupName={name}&GroupDescription=Unmanaged&VpcId={id}"},
		drift:   request{"ec2:AuthorizeSecurityGroupIngress", "GroupId={id}&IpProtocol=tcp&FromPort=22&ToPort=22&CidrIp=0.0.0.0/0"},
		read:    request{"ec2:DescribeSecurityGroups", "Filter.1.Name=tag:stack&Filter.1.Value.1={name}"},
		intact:  "<fromPort>5432<", drifted: "<fromPort>22<",
	},
	Subnet: {
		apiVersion: "ec2.aws.upbound.io/v1beta1",
		declared:   "mapPublicIpOnLaunch: false, tags: {team: shop}",
		patches:    []fieldPatch{inRegion, inVPC, tagged, {"cidr", "cidrBlock"}},
		create:     request{"ec2:CreateSubnet", "VpcId={id}&CidrBlock={cidr}"},
		drift:      request{"ec2:ModifySubnetAttribute", "SubnetId={id}&MapPublicIpOnLaunch.Value=true"},
		read:       request{"ec2:DescribeSubnets", "Filter.1.Name=tag:stack&Filter.1.Value.1={name}"},
		intact:     "<mapPublicIpOnLaunch>false<", drifted: "<mapPublicIpOnLaunch>true<",
	},
	Instance: {
		apiVersion: "rds.aws.upbound.io/v1beta3",
		declared: `engine: postgres, engineVersion: "17", instanceClass: db.t4g.micro, allocatedStorage: 20, storageEncrypted: true, ` +
			"publiclyAccessible: false, skipFinalSnapshot: true, tags: {team: shop}",
		patches: []fieldPatch{inRegion, tagged},
		create: request{"rds:CreateDBInstance",
			"DBInstanceIdentifier={name}&Engine=postgres&DBInstanceClass=db.t4g.micro&AllocatedStorage=20&MasterUsername=other&MasterUserPassword=unmanaged"},
		drift:  request{"rds:ModifyDBInstance", "DBInstanceIdentifier={name}&PubliclyAccessible=true&ApplyImmediately=true"},
		read:   request{"rds:DescribeDBInstances", "DBInstanceIdentifier={name}"},
		intact: "<PubliclyAccessible>false<", drifted: "<PubliclyAccessible>true<",
	},
	Record: {
		apiVersion: "route53.aws.upbound.io/v1beta2",
		declared:   "type: A, ttl: 300, records: [192.0.2.10]",
		patches:    []fieldPatch{{"name", "name"}, {"zone", "zoneIdRef.name"}},
		create:     request{"route53:ChangeResourceRecordSets", upsert + "192.0.2.99"},
		drift:      request{"route53:ChangeResourceRecordSets", upsert + "203.0.113.66"},
		read:       request{"route53:ListResourceRecordSets", "Id={zone}&name={host}&type=A&maxitems=1"},
		intact:     "<Name>{host}.</Name><Type>A<", drifted: "203.0.113.66",
	},
	Bucket: {
		apiVersion: "s3.aws.upbound.io/v1beta2",
		declared:   "tags: {team: shop}",
		patches:    []fieldPatch{inRegion, tagged},
		create:     request{"s3:CreateBucket", "BucketName={name}&LocationConstraint={location}&Tags.1.Key=team&Tags.1.Value=other"},
		// As with any careless use of this call, the other tags are lost, kedge's own included.
		drift:  request{"s3:PutBucketTagging", "BucketName={name}&TagSet.1.Key=team&TagSet.1.Value=meddled"},
		read:   request{"s3:GetBucketTagging", "BucketName={name}"},
		intact: "<Value>shop<", drifted: "<Value>meddled<",
	},
	Queue: {
		apiVersion: "sqs.aws.upbound.io/v1beta1",
		declared:   "visibilityTimeoutSeconds: 120, tags: {team: shop}",
		patches:    []fieldPatch{inRegion, tagged},
		create:     request{"sqs:CreateQueue", "QueueName={name}&Tags.team=other"},
		drift:      request{"sqs:SetQueueAttributes", "QueueUrl={name}&Attributes.VisibilityTimeout=5"},
		read:       request{"sqs:GetQueueAttributes", "QueueUrl={name}&AttributeNames.1=All"},
		intact:     `"VisibilityTimeout":"120"`, drifted: `"VisibilityTimeout":"5"`,
	},
	Role: {
		apiVersion: "iam.aws.upbound.io/v1beta1",
		declared:   "maxSessionDuration: 3600, tags: {team: shop}, assumeRolePolicy: '" + trustPolicy + "'",
		patches:    []fieldPatch{tagged},
		create:     request{"iam:CreateRole", "RoleName={name}&AssumeRolePolicyDocument=" + trustPolicy},
		drift:      request{"iam:UpdateRole", "RoleName={name}&MaxSessionDuration=43200"},
		read:       request{"iam:GetRole", "RoleName={name}"},
		intact:     "<MaxSessionDuration>3600<", drifted: "<MaxSessionDuration>43200<",
	},
}
