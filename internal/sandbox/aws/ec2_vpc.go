package aws

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strconv"
)

type vpc struct {
	VpcId           string            `xml:"vpcId"`
	State           string            `xml:"state"`
	CidrBlock       netip.Prefix      `xml:"cidrBlock"`
	Ipv4Blocks      []ipv4Association `xml:"cidrBlockAssociationSet>item"`
	Ipv6Blocks      []ipv6Association `xml:"ipv6CidrBlockAssociationSet>item"`
	DhcpOptionsId   string            `xml:"dhcpOptionsId"`
	InstanceTenancy string            `xml:"instanceTenancy"`
	IsDefault       bool              `xml:"isDefault"`
	ec2Resource

	dnsSupport, dnsHostnames, addressUsageMetrics bool
	subnets                                       table[subnet]
	// groups is keyed by name, in lower case.
	groups table[securityGroup]
}

type blockState struct {
	State string `xml:"state"`
}

type ipv4Association struct {
	AssociationId string       `xml:"associationId"`
	Block         netip.Prefix `xml:"cidrBlock"`
	State         blockState   `xml:"cidrBlockState"`
}

type ipv6Association struct {
	AssociationId      string       `xml:"associationId"`
	Block              netip.Prefix `xml:"ipv6CidrBlock"`
	State              blockState   `xml:"ipv6CidrBlockState"`
	Ipv6Pool           string       `xml:"ipv6Pool,omitempty"`
	NetworkBorderGroup string       `xml:"networkBorderGroup,omitempty"`
}

var (
	associated     = blockState{"associated"}
	disassociating = blockState{"disassociating"}
)

func (*vpc) idFilter() string { return "vpc-id" }

func (*vpc) notFound(id string) error {
	return refuse("InvalidVpcID.NotFound", "The vpc ID '%s' does not exist", id)
}

func (v *vpc) filterValue(name string) (string, bool) {
	switch name {
	case "vpc-id":
		return v.VpcId, true
	case "cidr", "cidr-block":
		return v.CidrBlock.String(), true
	case "is-default", "isDefault":
		return strconv.FormatBool(v.IsDefault), true
	case "state":
		return v.State, true
	}
	return "", false
}

func (g *region) addVpc(block netip.Prefix, common ec2Resource, withIpv6 bool) *vpc {
	v := &vpc{
		VpcId: ec2ID("vpc"), State: "available", CidrBlock: block, DhcpOptionsId: "dopt-0123456789abcdef0",
		Ipv4Blocks:      []ipv4Association{{ec2ID("vpc-cidr-assoc"), block, associated}},
		InstanceTenancy: "default", ec2Resource: common, dnsSupport: true,
		subnets: table[subnet]{}, groups: table[securityGroup]{},
	}
	if withIpv6 {
		v.Ipv6Blocks = []ipv6Association{g.amazonIpv6Block()}
	}
	g.vpcs[v.VpcId] = v
	g.indexTags(v.VpcId, nil, tags(common.Tags))
	common.Tags = nil
	group := g.addSecurityGroup(v, defaultGroupName, "default VPC security group", common)
	group.rules[ingress] = []rule{{ruleKey: ruleKey{ports: allTraffic, peerKind: groupPeer, peer: group.GroupId}}}
	return v
}

func (g *region) addDefaultVpc() {
	common := ec2Resource{OwnerId: account}
	v := g.addVpc(netip.MustParsePrefix("172.31.0.0/16"), common, false)
	v.IsDefault, v.dnsHostnames, g.defaultVpcID = true, true, v.VpcId
	for i, zone := range g.availabilityZones() {
		s := g.addSubnet(v, netip.MustParsePrefix(fmt.Sprintf("172.31.%d.0/20", 16*i)), zone, common)
		s.DefaultForAz, s.MapPublicIpOnLaunch = true, true
	}
}

func (g *region) defaultVpc() *vpc { return g.vpcs[g.defaultVpcID] }

func (g *region) amazonIpv6Block() ipv6Association {
	block := netip.MustParsePrefix(fmt.Sprintf("2600:1f18:%x:%x00::/56", rand.IntN(1<<16), rand.IntN(1<<8)))
	return ipv6Association{ec2ID("vpc-cidr-assoc"), block, associated, "Amazon", g.name}
}

// parseIpv4Block reads the block of a VPC or subnet, and clears its host bits as EC2 does.
func parseIpv4Block(text, rangeCode string) (netip.Prefix, error) {
	block, err := netip.ParsePrefix(text)
	switch {
	case text == "":
		return block, missing("cidrBlock")
	case err != nil || !block.Addr().Is4():
		return block, badValue("Value (%s) for parameter cidrBlock is invalid. This is not a valid CIDR block.", text)
	case block.Bits() < 16 || block.Bits() > 28:
		return block, refuse(rangeCode, "The CIDR '%s' is invalid.", text)
	}
	return block.Masked(), nil
}

func createVpc(r *request, in *struct {
	CidrBlock, InstanceTenancy  string
	AmazonProvidedIpv6CidrBlock bool
	TagSpecificationSet         []tagSpecification `query:"TagSpecification"`
}) (any, error) {
	block, err := parseIpv4Block(in.CidrBlock, "InvalidVpc.Range")
	if err != nil {
		return nil, err
	}
	tenancy := cmp.Or(in.InstanceTenancy, "default")
	if tenancy != "default" && tenancy != "dedicated" {
		return nil, badValue("Value (%s) for parameter instanceTenancy is invalid.", tenancy)
	}
	common, err := r.newEC2Resource("vpc", in.TagSpecificationSet)
	if err != nil {
		return nil, err
	}
	v := r.region.addVpc(block, common, in.AmazonProvidedIpv6CidrBlock)
	v.InstanceTenancy = tenancy
	pending := *v
	pending.State = "pending"
	return struct {
		Vpc vpc `xml:"vpc"`
	}{pending}, nil
}

func describeVpcs(r *request, in *struct {
	VpcId []string
	ec2ListInput
}) (any, error) {
	vpcs, next, err := listEC2(r, r.region.vpcs, in.VpcId, in.ec2ListInput)
	return struct {
		Vpcs      []*vpc `xml:"vpcSet>item"`
		NextToken string `xml:"nextToken,omitempty"`
	}{vpcs, next}, err
}

func deleteVpc(r *request, in *struct{ VpcId string }) (any, error) {
	v, err := findEC2(r, r.region.vpcs, in.VpcId)
	if err != nil {
		return nil, err
	}
	if len(v.subnets) > 0 || len(v.groups) > 1 {
		return nil, refuse("DependencyViolation", "The vpc '%s' has dependencies and cannot be deleted.", v.VpcId)
	}
	r.region.removeGroup(v.groups[defaultGroupName])
	delete(r.region.vpcs, v.VpcId)
	return done, nil
}

type vpcAttributes struct {
	VpcId                            string            `xml:"vpcId"`
	EnableDnsSupport                 *booleanAttribute `xml:"enableDnsSupport"`
	EnableDnsHostnames               *booleanAttribute `xml:"enableDnsHostnames"`
	EnableNetworkAddressUsageMetrics *booleanAttribute `xml:"enableNetworkAddressUsageMetrics"`
}

func describeVpcAttribute(r *request, in *struct{ VpcId, Attribute string }) (any, error) {
	v, err := findEC2(r, r.region.vpcs, in.VpcId)
	if err != nil {
		return nil, err
	}
	out := vpcAttributes{VpcId: v.VpcId}
	switch in.Attribute {
	case "enableDnsSupport":
		out.EnableDnsSupport = &booleanAttribute{&v.dnsSupport}
	case "enableDnsHostnames":
		out.EnableDnsHostnames = &booleanAttribute{&v.dnsHostnames}
	case "enableNetworkAddressUsageMetrics":
		out.EnableNetworkAddressUsageMetrics = &booleanAttribute{&v.addressUsageMetrics}
	default:
		return nil, badValue("Value (%s) for parameter attribute is invalid. Unknown attribute.", in.Attribute)
	}
	return out, nil
}

func modifyVpcAttribute(r *request, in *vpcAttributes) (any, error) {
	v, err := findEC2(r, r.region.vpcs, in.VpcId)
	if err != nil {
		return nil, err
	}
	if err := requireOneAttribute(in.EnableDnsSupport != nil, in.EnableDnsHostnames != nil, in.EnableNetworkAddressUsageMetrics != nil); err != nil {
		return nil, err
	}
	in.EnableDnsSupport.applyTo(&v.dnsSupport)
	in.EnableDnsHostnames.applyTo(&v.dnsHostnames)
	in.EnableNetworkAddressUsageMetrics.applyTo(&v.addressUsageMetrics)
	return done, nil
}

func modifyVpcTenancy(r *request, in *struct{ VpcId, InstanceTenancy string }) (any, error) {
	v, err := findEC2(r, r.region.vpcs, in.VpcId)
	if err != nil {
		return nil, err
	}
	if in.InstanceTenancy != "default" {
		return nil, badValue("The tenancy value %s is not supported.", in.InstanceTenancy)
	}
	v.InstanceTenancy = in.InstanceTenancy
	return done, nil
}

type vpcBlockResult struct {
	VpcId string           `xml:"vpcId"`
	Ipv4  *ipv4Association `xml:"cidrBlockAssociation"`
	Ipv6  *ipv6Association `xml:"ipv6CidrBlockAssociation"`
}

func associateVpcCidrBlock(r *request, in *struct {
	VpcId, CidrBlock            string
	AmazonProvidedIpv6CidrBlock bool
}) (any, error) {
	v, err := findEC2(r, r.region.vpcs, in.VpcId)
	if err != nil {
		return nil, err
	}
	if in.AmazonProvidedIpv6CidrBlock {
		if len(v.Ipv6Blocks) == 5 {
			return nil, refuse("CidrLimitExceeded", "This network '%s' has met its maximum number of allowed CIDRs: 5", v.VpcId)
		}
		added := r.region.amazonIpv6Block()
		v.Ipv6Blocks = append(v.Ipv6Blocks, added)
		return vpcBlockResult{VpcId: v.VpcId, Ipv6: &added}, nil
	}
	block, err := parseIpv4Block(in.CidrBlock, "InvalidVpc.Range")
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(v.Ipv4Blocks, func(have ipv4Association) bool { return have.Block.Overlaps(block) }) {
		return nil, refuse("CidrConflict", "The CIDR '%s' conflicts with another CIDR of the VPC", block)
	}
	added := ipv4Association{ec2ID("vpc-cidr-assoc"), block, associated}
	v.Ipv4Blocks = append(v.Ipv4Blocks, added)
	return vpcBlockResult{VpcId: v.VpcId, Ipv4: &added}, nil
}

func disassociateVpcCidrBlock(r *request, in *struct{ AssociationId string }) (any, error) {
	for _, v := range r.region.vpcs {
		for i, block := range v.Ipv4Blocks {
			if block.AssociationId != in.AssociationId {
				continue
			}
			if block.Block == v.CidrBlock {
				return nil, refuse("OperationNotPermitted", "The primary IPv4 CIDR block of %s may not be disassociated", v.VpcId)
			}
			if err := r.region.requireUnusedBlock(v, block.Block); err != nil {
				return nil, err
			}
			v.Ipv4Blocks, block.State = slices.Delete(v.Ipv4Blocks, i, i+1), disassociating
			return vpcBlockResult{VpcId: v.VpcId, Ipv4: &block}, nil
		}
		for i, block := range v.Ipv6Blocks {
			if block.AssociationId != in.AssociationId {
				continue
			}
			if err := r.region.requireUnusedBlock(v, block.Block); err != nil {
				return nil, err
			}
			v.Ipv6Blocks, block.State = slices.Delete(v.Ipv6Blocks, i, i+1), disassociating
			return vpcBlockResult{VpcId: v.VpcId, Ipv6: &block}, nil
		}
	}
	return nil, refuse("InvalidVpcCidrBlockAssociationID.NotFound", "The vpc CIDR block association ID '%s' does not exist", in.AssociationId)
}

func (g *region) requireUnusedBlock(v *vpc, block netip.Prefix) error {
	if v.hasSubnetIn(block) {
		return refuse("InvalidCidrBlock.InUse", "The vpc %s currently has a subnet within CIDR block %s", v.VpcId, block)
	}
	return nil
}

// covers reports whether block lies wholly inside one of the VPC's own.
func (v *vpc) covers(block netip.Prefix) bool {
	inside := func(outer netip.Prefix) bool { return outer.Bits() <= block.Bits() && outer.Contains(block.Addr()) }
	return slices.ContainsFunc(v.Ipv4Blocks, func(have ipv4Association) bool { return inside(have.Block) }) ||
		slices.ContainsFunc(v.Ipv6Blocks, func(have ipv6Association) bool { return inside(have.Block) })
}
