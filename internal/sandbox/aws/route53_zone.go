package aws

import (
	"cmp"
	"slices"
	"strings"
)

type hostedZone struct {
	Id, Name, CallerReference string
	Config                    zoneConfig
	ResourceRecordSetCount    int

	id   string
	vpcs []zoneVPC
	tags tags
	// records is in listing order.
	records []*recordSet
}

type zoneConfig struct {
	Comment     string `xml:",omitempty"`
	PrivateZone bool
}

type zoneVPC struct{ VPCRegion, VPCId string }

type delegationSet struct {
	NameServers []string `xml:"NameServers>NameServer"`
}

var nameServers = []string{"ns-1.awsdns-01.com", "ns-513.awsdns-02.net", "ns-1025.awsdns-03.org", "ns-1537.awsdns-04.co.uk"}

func (z *hostedZone) delegation() *delegationSet {
	if z.Config.PrivateZone {
		return nil
	}
	return &delegationSet{nameServers}
}

func (r *request) findZone(id string) (*hostedZone, error) {
	if z := r.zones[id]; z != nil {
		return z, nil
	}
	return nil, notFound("NoSuchHostedZone", "No hosted zone found with ID: %s", id)
}

type createHostedZoneInput struct {
	Name, CallerReference string
	HostedZoneConfig      zoneConfig
	VPC                   *zoneVPC
}

func createHostedZone(r *request, in *createHostedZoneInput) (any, error) {
	name := dnsName(in.Name)
	switch {
	case !isDNSName(name):
		return nil, refuse("InvalidDomainName", "%s is not a valid domain name", in.Name)
	case in.CallerReference == "" || len(in.CallerReference) > 128:
		return nil, refuse("InvalidInput", "CallerReference must have from 1 to 128 characters.")
	case r.zoneReferences[in.CallerReference]:
		return nil, conflict("HostedZoneAlreadyExists", "A hosted zone has already been created with the specified caller reference.")
	case in.HostedZoneConfig.PrivateZone && in.VPC == nil:
		return nil, refuse("InvalidInput", "When you're creating a private hosted zone, you must specify a VPC.")
	}
	id := upperID("Z0", 19)
	z := &hostedZone{
		Id: "/hostedzone/" + id, Name: name, CallerReference: in.CallerReference,
		Config: zoneConfig{in.HostedZoneConfig.Comment, in.VPC != nil}, id: id,
	}
	if in.VPC != nil {
		if err := r.associate(z, *in.VPC); err != nil {
			return nil, err
		}
	}
	z.setRecords(apexRecords(name))
	r.zones[id], r.zoneReferences[in.CallerReference] = z, true
	r.replyHeader.Set("Location", r.endpoint+"/2013-04-01"+z.Id)
	return struct {
		HostedZone *hostedZone
		changeResult
		DelegationSet *delegationSet
		VPC           *zoneVPC
	}{z, r.newChange(), z.delegation(), in.VPC}, nil
}

func getHostedZone(r *request, in *struct{ Id string }) (any, error) {
	z, err := r.findZone(in.Id)
	if err != nil {
		return nil, err
	}
	return struct {
		HostedZone    *hostedZone
		DelegationSet *delegationSet
		VPCs          []zoneVPC `xml:"VPCs>VPC"`
	}{z, z.delegation(), z.vpcs}, nil
}

type zonePage struct {
	HostedZones                               []*hostedZone `xml:"HostedZones>HostedZone"`
	IsTruncated                               bool
	MaxItems                                  int
	NextMarker, NextDNSName, NextHostedZoneId string `xml:",omitempty"`
}

func listHostedZones(r *request, in *struct {
	Marker   string `query:"marker"`
	Type     string `query:"hostedzonetype"`
	MaxItems *int   `query:"maxitems"`
}) (any, error) {
	size, err := r.route53PageSize(in.MaxItems, 100)
	if err != nil {
		return nil, err
	}
	zones, next, err := r.zones.page(in.Marker, size, func(z *hostedZone) bool { return in.Type == "" || z.Config.PrivateZone })
	return zonePage{HostedZones: zones, IsTruncated: next != "", MaxItems: size, NextMarker: next}, err
}

// listHostedZonesByName starts at a name and goes on past it: it is not a filter.
func listHostedZonesByName(r *request, in *struct {
	Name     string `query:"dnsname"`
	Id       string `query:"hostedzoneid"`
	MaxItems *int   `query:"maxitems"`
}) (any, error) {
	size, err := r.route53PageSize(in.MaxItems, 100)
	if err != nil {
		return nil, err
	}
	compare := func(a, b *hostedZone) int {
		return cmp.Or(strings.Compare(dnsOrder(a.Name), dnsOrder(b.Name)), strings.Compare(a.id, b.id))
	}
	zones := r.zones.sorted()
	slices.SortFunc(zones, compare)
	if in.Name != "" {
		start, _ := slices.BinarySearchFunc(zones, &hostedZone{Name: dnsName(in.Name), id: in.Id}, compare)
		zones = zones[start:]
	}
	page := zonePage{HostedZones: zones[:min(size, len(zones))], IsTruncated: len(zones) > size, MaxItems: size}
	if page.IsTruncated {
		page.NextDNSName, page.NextHostedZoneId = zones[size].Name, zones[size].id
	}
	return page, nil
}

func updateHostedZoneComment(r *request, in *struct{ Id, Comment string }) (any, error) {
	z, err := r.findZone(in.Id)
	if err != nil {
		return nil, err
	}
	z.Config.Comment = in.Comment
	return struct{ HostedZone *hostedZone }{z}, nil
}

func deleteHostedZone(r *request, in *struct{ Id string }) (any, error) {
	z, err := r.findZone(in.Id)
	if err != nil {
		return nil, err
	}
	if len(z.records) > len(apexRecords(z.Name)) {
		return nil, refuse("HostedZoneNotEmpty", "The specified hosted zone contains non-required resource record sets and so cannot be deleted.")
	}
	delete(r.zones, z.id)
	return r.newChange(), nil
}

func (r *request) associate(z *hostedZone, v zoneVPC) error {
	if v.VPCRegion == "" || r.regionNamed(v.VPCRegion).vpcs[v.VPCId] == nil {
		return refuse("InvalidVPCId", "The VPC %s in region %s does not exist.", v.VPCId, v.VPCRegion)
	}
	for _, other := range r.zones {
		if other.Name == z.Name && slices.Contains(other.vpcs, v) {
			return refuse("ConflictingDomainExists", "The VPC %s is already associated with the hosted zone %s with the same domain name.", v.VPCId, other.id)
		}
	}
	z.vpcs = append(z.vpcs, v)
	return nil
}

type zoneVPCInput struct {
	HostedZoneId string `query:"Id"`
	VPC          zoneVPC
}

func associateVPCWithHostedZone(r *request, in *zoneVPCInput) (any, error) {
	z, err := r.findZone(in.HostedZoneId)
	if err != nil {
		return nil, err
	}
	if !z.Config.PrivateZone {
		return nil, refuse("PublicZoneVPCAssociation", "Attempting to associate public zone: %s with vpc: %s", z.id, in.VPC.VPCId)
	}
	return r.newChange(), r.associate(z, in.VPC)
}

func disassociateVPCFromHostedZone(r *request, in *zoneVPCInput) (any, error) {
	z, err := r.findZone(in.HostedZoneId)
	if err != nil {
		return nil, err
	}
	i := slices.Index(z.vpcs, in.VPC)
	if i < 0 {
		return nil, notFound("VPCAssociationNotFound", "The VPC %s is not associated with the hosted zone %s.", in.VPC.VPCId, z.id)
	}
	if len(z.vpcs) == 1 {
		return nil, refuse("LastVPCAssociation", "Cannot remove last VPC association for the private zone")
	}
	z.vpcs = slices.Delete(z.vpcs, i, i+1)
	return r.newChange(), nil
}
