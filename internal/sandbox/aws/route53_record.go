package aws

import (
	"cmp"
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"strings"
)

type recordSet struct {
	Name, Type                      string
	SetIdentifier                   string `xml:",omitempty"`
	Weight                          *int
	Region, Failover, HealthCheckId string `xml:",omitempty"`
	GeoLocation                     *geoLocation
	GeoProximityLocation            *geoProximity
	CidrRoutingConfig               *struct{ CollectionId, LocationName string }
	MultiValueAnswer                *bool
	TTL                             *int
	ResourceRecords                 []recordValue `xml:"ResourceRecords>ResourceRecord"`
	AliasTarget                     *aliasTarget

	// order is dnsOrder(Name).
	order string
}

type recordValue struct{ Value string }

type aliasTarget struct {
	HostedZoneId, DNSName string
	EvaluateTargetHealth  bool
}

type geoLocation struct {
	ContinentCode, CountryCode, SubdivisionCode string `xml:",omitempty"`
}

type geoProximity struct {
	AWSRegion, LocalZoneGroup string `xml:",omitempty"`
	Coordinates               *struct{ Latitude, Longitude string }
	Bias                      *int
}

var recordTypes = []string{"A", "AAAA", "CAA", "CNAME", "DS", "HTTPS", "MX", "NAPTR", "NS", "PTR", "SOA", "SPF", "SRV", "SSHFP", "SVCB", "TLSA", "TXT"}

// apexRecords are the NS and SOA records that a zone is born with and cannot lose.
func apexRecords(zoneName string) []*recordSet {
	servers := &recordSet{Name: zoneName, Type: "NS", TTL: new(172800), order: dnsOrder(zoneName)}
	for _, server := range nameServers {
		servers.ResourceRecords = append(servers.ResourceRecords, recordValue{server + "."})
	}
	return []*recordSet{servers, {
		Name: zoneName, Type: "SOA", TTL: new(900), order: servers.order,
		ResourceRecords: []recordValue{{nameServers[0] + ". awsdns-hostmaster.amazon.com. 1 7200 900 1209600 86400"}},
	}}
}

func (z *hostedZone) setRecords(records []*recordSet) {
	z.records, z.ResourceRecordSetCount = records, len(records)
}

func compareRecords(a, b *recordSet) int {
	return cmp.Or(strings.Compare(a.order, b.order), strings.Compare(a.Type, b.Type), strings.Compare(a.SetIdentifier, b.SetIdentifier))
}

// stored returns the set as Route53 would keep it, leaving the request's own spelling for the audit feed.
func (s recordSet) stored() *recordSet {
	s.Name = dnsName(s.Name)
	s.order = dnsOrder(s.Name)
	if alias := s.AliasTarget; alias != nil {
		s.AliasTarget = &aliasTarget{alias.HostedZoneId, dnsName(alias.DNSName), alias.EvaluateTargetHealth}
	}
	return &s
}

func (s *recordSet) label() string {
	if s.SetIdentifier != "" {
		return fmt.Sprintf("[name='%s', type='%s', set-identifier='%s']", s.Name, s.Type, s.SetIdentifier)
	}
	return fmt.Sprintf("[name='%s', type='%s']", s.Name, s.Type)
}

func (s *recordSet) sortedValues() []recordValue {
	return slices.SortedFunc(slices.Values(s.ResourceRecords), func(a, b recordValue) int { return strings.Compare(a.Value, b.Value) })
}

// equal ignores the order of the values.
func (s *recordSet) equal(other *recordSet) bool {
	a, b := *s, *other
	a.ResourceRecords, b.ResourceRecords = s.sortedValues(), other.sortedValues()
	return reflect.DeepEqual(a, b)
}

// routing names the set's routing policies. A valid set has at most one.
func (s *recordSet) routing() []string {
	var policies []string
	for name, used := range map[string]bool{
		"weighted": s.Weight != nil, "latency": s.Region != "", "failover": s.Failover != "",
		"geolocation": s.GeoLocation != nil, "geoproximity": s.GeoProximityLocation != nil,
		"cidr": s.CidrRoutingConfig != nil, "multivalue": valueOr(s.MultiValueAnswer, false),
	} {
		if used {
			policies = append(policies, name)
		}
	}
	return policies
}

func badBatch(format string, args ...any) error {
	return refuse("InvalidChangeBatch", "["+format+"]", args...)
}

// check refuses a set that is wrong whatever else the zone holds.
func (s *recordSet) check(zoneName string) error {
	isAlias, policies := s.AliasTarget != nil, len(s.routing())
	switch {
	case !slices.Contains(recordTypes, s.Type):
		return refuse("InvalidInput", "Invalid record type '%s'", s.Type)
	case isAlias == (s.TTL != nil) || isAlias == (len(s.ResourceRecords) > 0):
		return refuse("InvalidInput", "Invalid request: Expected exactly one of [AliasTarget, all of [TTL, and ResourceRecords]] in %s", s.label())
	case policies > 1 || (policies == 1) != (s.SetIdentifier != ""):
		return refuse("InvalidInput", "Invalid request: Expected a SetIdentifier with exactly one routing policy, or neither, in %s", s.label())
	case valueOr(s.TTL, 0) < 0 || valueOr(s.Weight, 0) < 0 || valueOr(s.Weight, 0) > 255:
		return refuse("InvalidInput", "Invalid request: TTL or Weight is out of range in %s", s.label())
	case !isDNSName(s.Name) || !strings.HasSuffix("."+s.Name, "."+zoneName):
		return badBatch("RRSet with DNS name %s is not permitted in zone %s", s.Name, zoneName)
	case s.Type == "CNAME" && s.Name == zoneName:
		return badBatch("RRSet of type CNAME with DNS name %s is not permitted at apex in zone %s", s.Name, zoneName)
	case s.Type == "CNAME" && len(s.ResourceRecords) > 1:
		return badBatch("RRSet of type CNAME with DNS name %s must have exactly one value", s.Name)
	case len(slices.Compact(s.sortedValues())) != len(s.ResourceRecords):
		return badBatch("Duplicate Resource Record in %s", s.label())
	}
	for _, record := range s.ResourceRecords {
		if !isRecordValue(s.Type, record.Value) {
			return badBatch("Invalid Resource Record: '%s' is not a valid value for type %s", record.Value, s.Type)
		}
	}
	return nil
}

func isRecordValue(recordType, value string) bool {
	switch recordType {
	case "A", "AAAA":
		address, err := netip.ParseAddr(value)
		return err == nil && address.Is4() == (recordType == "A")
	case "TXT", "SPF":
		return len(value) >= 2 && strings.HasPrefix(value, `"`) && strings.HasSuffix(value, `"`)
	}
	return value != ""
}

func listResourceRecordSets(r *request, in *struct {
	Id         string
	Name       string `query:"name"`
	Type       string `query:"type"`
	Identifier string `query:"identifier"`
	MaxItems   *int   `query:"maxitems"`
}) (any, error) {
	z, err := r.findZone(in.Id)
	if err != nil {
		return nil, err
	}
	if in.Type != "" && in.Name == "" || in.Identifier != "" && in.Type == "" {
		return nil, refuse("InvalidInput", "A start type needs a start name, and a start identifier needs both.")
	}
	size, err := r.route53PageSize(in.MaxItems, 300)
	if err != nil {
		return nil, err
	}
	records := z.records
	if in.Name != "" {
		start, _ := slices.BinarySearchFunc(records, recordSet{Name: in.Name, Type: in.Type, SetIdentifier: in.Identifier}.stored(), compareRecords)
		records = records[start:]
	}
	var next recordSet
	if len(records) > size {
		records, next = records[:size], *records[size]
	}
	return struct {
		ResourceRecordSets                                   []*recordSet `xml:"ResourceRecordSets>ResourceRecordSet"`
		IsTruncated                                          bool
		MaxItems                                             int
		NextRecordName, NextRecordType, NextRecordIdentifier string `xml:",omitempty"`
	}{records, next.Name != "", size, next.Name, next.Type, next.SetIdentifier}, nil
}
