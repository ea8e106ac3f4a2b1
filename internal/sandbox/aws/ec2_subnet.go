package aws

import (
	"net/netip"
	"slices"
	"strconv"
)

type subnet struct {
	SubnetId                    string            `xml:"subnetId"`
	SubnetArn                   string            `xml:"subnetArn"`
	State                       string            `xml:"state"`
	VpcId                       string            `xml:"vpcId"`
	CidrBlock                   *netip.Prefix     `xml:"cidrBlock"`
	Ipv6Blocks                  []ipv6Association `xml:"ipv6CidrBlockAssociationSet>item"`
	AvailableIpAddressCount     int               `xml:"availableIpAddressCount"`
	AvailabilityZone            string            `xml:"availabilityZone"`
	AvailabilityZoneId          string            `xml:"availabilityZoneId"`
	DefaultForAz                bool              `xml:"defaultForAz"`
	MapPublicIpOnLaunch         bool              `xml:"mapPublicIpOnLaunch"`
	MapCustomerOwnedIpOnLaunch  bool              `xml:"mapCustomerOwnedIpOnLaunch"`
	AssignIpv6AddressOnCreation bool              `xml:"assignIpv6AddressOnCreation"`
	EnableDns64                 bool              `xml:"enableDns64"`
	Ipv6Native                  bool              `xml:"ipv6Native"`
	DNSOptions                  subnetDNSOptions  `xml:"privateDnsNameOptionsOnLaunch"`
	ec2Resource
}

type subnetDNSOptions struct {
	HostnameType string `xml:"hostnameType"`
	ARecord      bool   `xml:"enableResourceNameDnsARecord"`
	AAAARecord   bool   `xml:"enableResourceNameDnsAAAARecord"`
}

// reservedAddresses is how many addresses of each subnet AWS keeps.
const reservedAddresses = 5

func (*subnet) idFilter() string { return "subnet-id" }

func (*subnet) notFound(id string) error {
	return refuse("InvalidSubnetID.NotFound", "The subnet ID '%s' does not exist", id)
}

func (s *subnet) filterValue(name string) (string, bool) {
	switch name {
	case "subnet-id":
		return s.SubnetId, true
	case "vpc-id":
		return s.VpcId, true
	case "cidr", "cidr-block":
		return valueOr(s.CidrBlock, netip.Prefix{}).String(), true
	case "availability-zone":
		return s.AvailabilityZone, true
	case "default-for-az":
		return strconv.FormatBool(s.DefaultForAz), true
	case "state":
		return s.State, true
	}
	return "", false
}

// addSubnet makes an IPv6-only subnet if block is the zero prefix.
func (g *region) addSubnet(v *vpc, block netip.Prefix, zone availabilityZone, common ec2Resource) *subnet {
	id := ec2ID("subnet")
	s := &subnet{
		SubnetId: id, SubnetArn: g.arn("ec2", "subnet/"+id), State: "available", VpcId: v.VpcId,
		AvailabilityZone: zone.name, AvailabilityZoneId: zone.id, ec2Resource: common,
	}
	if block.IsValid() {
		s.CidrBlock, s.AvailableIpAddressCount = &block, 1<<(32-block.Bits())-reservedAddresses
		s.DNSOptions.HostnameType = "ip-name"
	} else {
		s.Ipv6Native, s.AssignIpv6AddressOnCreation = true, true
		s.DNSOptions = subnetDNSOptions{HostnameType: "resource-name", AAAARecord: true}
	}
	g.subnets[id], v.subnets[id] = s, s
	g.indexTags(id, nil, tags(common.Tags))
	return s
}

func (v *vpc) hasSubnetIn(block netip.Prefix) bool {
	for _, s := range v.subnets {
		if s.CidrBlock != nil && s.CidrBlock.Overlaps(block) || len(s.Ipv6Blocks) > 0 && s.Ipv6Blocks[0].Block.Overlaps(block) {
			return true
		}
	}
	return false
}

func (g *region) requireFreeBlock(v *vpc, block netip.Prefix) error {
	if !v.covers(block) {
		return refuse("InvalidSubnet.Range", "The CIDR '%s' is invalid.", block)
	}
	if v.hasSubnetIn(block) {
		return refuse("InvalidSubnet.Conflict", "The CIDR '%s' conflicts with another subnet", block)
	}
	return nil
}

func (g *region) freeIpv4Block(v *vpc, text string) (netip.Prefix, error) {
	block, err := parseIpv4Block(text, "InvalidSubnet.Range")
	if err != nil {
		return block, err
	}
	return block, g.requireFreeBlock(v, block)
}

func (g *region) freeIpv6Block(v *vpc, text string) ([]ipv6Association, error) {
	block, err := netip.ParsePrefix(text)
	if err != nil || !block.Addr().Is6() {
		return nil, badValue("Value (%s) for parameter ipv6CidrBlock is invalid. This is not a valid IPv6 CIDR block.", text)
	}
	if block.Bits() > 64 || block.Bits()%4 != 0 {
		return nil, refuse("InvalidSubnet.Range", "The IPv6 CIDR '%s' is invalid.", text)
	}
	association := ipv6Association{AssociationId: ec2ID("subnet-cidr-assoc"), Block: block.Masked(), State: associated}
	return []ipv6Association{association}, g.requireFreeBlock(v, association.Block)
}

func createSubnet(r *request, in *struct {
	VpcId, CidrBlock, Ipv6CidrBlock      string
	AvailabilityZone, AvailabilityZoneId string
	Ipv6Native                           bool
	TagSpecificationSet                  []tagSpecification `query:"TagSpecification"`
}) (any, error) {
	v, err := findEC2(r, r.region.vpcs, in.VpcId)
	if err != nil {
		return nil, err
	}
	if in.AvailabilityZone != "" && in.AvailabilityZoneId != "" {
		return nil, badCombination("Only one of availabilityZone and availabilityZoneId may be specified.")
	}
	zones, asked := r.region.availabilityZones(), in.AvailabilityZone+in.AvailabilityZoneId
	zone := slices.IndexFunc(zones, func(z availabilityZone) bool {
		return asked == "" || z.name == in.AvailabilityZone || z.id == in.AvailabilityZoneId
	})
	if zone < 0 {
		return nil, badValue("Value (%s) for parameter availabilityZone is invalid. Subnets can currently only be created in %s to %s.",
			asked, zones[0].name, zones[len(zones)-1].name)
	}
	var ipv4 netip.Prefix
	if !in.Ipv6Native {
		if ipv4, err = r.region.freeIpv4Block(v, in.CidrBlock); err != nil {
			return nil, err
		}
	} else if in.CidrBlock != "" {
		return nil, badCombination("An IPv6-only subnet cannot have an IPv4 CIDR block.")
	}
	var ipv6 []ipv6Association
	if in.Ipv6Native || in.Ipv6CidrBlock != "" {
		if ipv6, err = r.region.freeIpv6Block(v, in.Ipv6CidrBlock); err != nil {
			return nil, err
		}
	}
	common, err := r.newEC2Resource("subnet", in.TagSpecificationSet)
	if err != nil {
		return nil, err
	}
	s := r.region.addSubnet(v, ipv4, zones[zone], common)
	s.Ipv6Blocks = ipv6
	return struct {
		Subnet *subnet `xml:"subnet"`
	}{s}, nil
}

func describeSubnets(r *request, in *struct {
	SubnetId []string
	ec2ListInput
}) (any, error) {
	subnets, next, err := listEC2(r, r.region.subnets, in.SubnetId, in.ec2ListInput)
	return struct {
		Subnets   []*subnet `xml:"subnetSet>item"`
		NextToken string    `xml:"nextToken,omitempty"`
	}{subnets, next}, err
}

func deleteSubnet(r *request, in *struct{ SubnetId string }) (any, error) {
	s, err := findEC2(r, r.region.subnets, in.SubnetId)
	if err != nil {
		return nil, err
	}
	for _, group := range r.region.subnetGroupsBySubnet[s.SubnetId] {
		if slices.ContainsFunc(r.region.databasesByDependency[dependency{onSubnetGroup, group}], func(id string) bool {
			db := r.region.databasesByResourceID[id]
			return db != nil && db.livesIn(s)
		}) {
			return nil, refuse("DependencyViolation", "The subnet '%s' has dependencies and cannot be deleted.", s.SubnetId)
		}
	}
	delete(r.region.subnets, s.SubnetId)
	delete(r.region.vpcs[s.VpcId].subnets, s.SubnetId)
	return done, nil
}

func modifySubnetAttribute(r *request, in *struct {
	SubnetId                                string
	MapPublicIpOnLaunch                     *booleanAttribute
	AssignIpv6AddressOnCreation             *booleanAttribute
	EnableDns64                             *booleanAttribute
	EnableResourceNameDnsARecordOnLaunch    *booleanAttribute
	EnableResourceNameDnsAAAARecordOnLaunch *booleanAttribute
	PrivateDnsHostnameTypeOnLaunch          *string
}) (any, error) {
	s, err := findEC2(r, r.region.subnets, in.SubnetId)
	if err != nil {
		return nil, err
	}
	if err := requireOneAttribute(
		in.MapPublicIpOnLaunch != nil, in.AssignIpv6AddressOnCreation != nil, in.EnableDns64 != nil,
		in.EnableResourceNameDnsARecordOnLaunch != nil, in.EnableResourceNameDnsAAAARecordOnLaunch != nil,
		in.PrivateDnsHostnameTypeOnLaunch != nil,
	); err != nil {
		return nil, err
	}
	next := *s
	in.MapPublicIpOnLaunch.applyTo(&next.MapPublicIpOnLaunch)
	in.AssignIpv6AddressOnCreation.applyTo(&next.AssignIpv6AddressOnCreation)
	in.EnableDns64.applyTo(&next.EnableDns64)
	in.EnableResourceNameDnsARecordOnLaunch.applyTo(&next.DNSOptions.ARecord)
	in.EnableResourceNameDnsAAAARecordOnLaunch.applyTo(&next.DNSOptions.AAAARecord)
	setIfGiven(&next.DNSOptions.HostnameType, in.PrivateDnsHostnameTypeOnLaunch)
	if kind := next.DNSOptions.HostnameType; kind != "ip-name" && kind != "resource-name" {
		return nil, badValue("Value (%s) for parameter privateDnsHostnameTypeOnLaunch is invalid.", kind)
	}
	if next.AssignIpv6AddressOnCreation && len(next.Ipv6Blocks) == 0 {
		return nil, badValue("Cannot set assign-ipv6-address-on-creation to true unless %s has an IPv6 CIDR block.", s.SubnetId)
	}
	*s = next
	return done, nil
}

type subnetBlockResult struct {
	SubnetId string          `xml:"subnetId"`
	Ipv6     ipv6Association `xml:"ipv6CidrBlockAssociation"`
}

func associateSubnetCidrBlock(r *request, in *struct{ SubnetId, Ipv6CidrBlock string }) (any, error) {
	s, err := findEC2(r, r.region.subnets, in.SubnetId)
	if err != nil {
		return nil, err
	}
	if len(s.Ipv6Blocks) > 0 {
		return nil, refuse("CidrLimitExceeded", "The subnet '%s' already has an IPv6 CIDR block", s.SubnetId)
	}
	blocks, err := r.region.freeIpv6Block(r.region.vpcs[s.VpcId], in.Ipv6CidrBlock)
	if err != nil {
		return nil, err
	}
	s.Ipv6Blocks = blocks
	return subnetBlockResult{s.SubnetId, blocks[0]}, nil
}

func disassociateSubnetCidrBlock(r *request, in *struct{ AssociationId string }) (any, error) {
	for _, s := range r.region.subnets {
		if len(s.Ipv6Blocks) == 0 || s.Ipv6Blocks[0].AssociationId != in.AssociationId {
			continue
		}
		if s.AssignIpv6AddressOnCreation {
			return nil, badValue("Cannot remove the IPv6 CIDR block of %s while assign-ipv6-address-on-creation is true.", s.SubnetId)
		}
		block := s.Ipv6Blocks[0]
		s.Ipv6Blocks, block.State = nil, disassociating
		return subnetBlockResult{s.SubnetId, block}, nil
	}
	return nil, refuse("InvalidSubnetCidrBlockAssociationID.NotFound", "The subnet CIDR block association ID '%s' does not exist", in.AssociationId)
}
