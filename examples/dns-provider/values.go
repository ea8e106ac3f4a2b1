package main

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/miekg/dns"
)

const apex = "@"

var idPattern = regexp.MustCompile(`^(@|(?:\*|[-\w]{1,63})(?:\.[-\w]{1,63})*)/(A|AAAA|CAA|CNAME|MX|PTR|SRV|TXT)$`)

func headerOf(origin, id string) (dns.RR_Header, error) {
	parts := idPattern.FindStringSubmatch(id)
	if parts == nil {
		return dns.RR_Header{}, invalid("%.100q is not NAME/TYPE; a name is relative to the zone and has no final dot, as in www, *.apps or @", id)
	}
	name := origin
	if parts[1] != apex {
		name = parts[1] + "." + origin
	}
	return dns.RR_Header{Name: name, Rrtype: dns.StringToType[parts[2]], Class: dns.ClassINET}, nil
}

func parseSet(origin, id string, ttl int64, values []string) (set []dns.RR, err error) {
	header, err := headerOf(origin, id)
	switch {
	case err != nil:
		return nil, err
	case ttl < 0 || ttl > math.MaxInt32:
		return nil, invalid("spec.forProvider.ttl must be from 0 to %d", math.MaxInt32)
	case len(values) == 0:
		return nil, invalid("spec.forProvider.values needs a value")
	}
	header.Ttl = uint32(ttl)
	for _, text := range values {
		rr, err := parseValue(dns.TypeToString[header.Rrtype], text)
		if err != nil {
			return nil, err
		}
		*rr.Header(), set = header, append(set, rr)
	}
	return set, nil
}

// parseValue refuses what a zone file would drop: a comment, or a second line.
func parseValue(rrtype, text string) (dns.RR, error) {
	parser := dns.NewZoneParser(strings.NewReader(". 0 IN "+rrtype+" "+text+"\n"), ".", "")
	rr, parsed := parser.Next()
	if !parsed || parser.Comment() != "" || strings.TrimSpace(text) == "" || strings.ContainsFunc(text, unicode.IsControl) {
		return nil, invalid("spec.forProvider.values: %.100q is not a value of type %s; write it as in a zone file, with text in double quotes", text, rrtype)
	}
	return rr, nil
}

func spell(rr dns.RR) string {
	text := strings.TrimPrefix(rr.String(), rr.Header().String())
	if rrtype := rr.Header().Rrtype; rrtype == dns.TypeTXT || rrtype == dns.TypeCAA {
		return text
	}
	return strings.ToLower(text)
}

// respelled writes values as a read would give them.
func respelled(rrtype string, values []string) []string {
	values = slices.Clone(values)
	for i, text := range values {
		if rr, err := parseValue(rrtype, text); err == nil {
			values[i] = spell(rr)
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// observe groups the zone's records by name and type.
func observe(origin string, records []dns.RR) (found []observation) {
	sets := map[string]*record{}
	for _, rr := range records {
		header := rr.Header()
		fqdn := dns.CanonicalName(header.Name)
		if !dns.IsSubDomain(origin, fqdn) {
			continue
		}
		name, rrtype := cmp.Or(strings.TrimSuffix(strings.TrimSuffix(fqdn, origin), "."), apex), dns.TypeToString[header.Rrtype]
		id := recordID(name, rrtype)
		if sets[id] == nil {
			sets[id] = &record{Name: &name, Type: &rrtype, TTL: new(int64(header.Ttl)), FQDN: &fqdn}
		}
		sets[id].Values = append(sets[id].Values, spell(rr))
	}
	for id, set := range sets {
		slices.Sort(set.Values)
		found = append(found, observation{ID: id, State: *set})
	}
	return found
}
