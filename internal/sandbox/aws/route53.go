package aws

import (
	"fmt"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var route53Service = &service{
	name: "route53", global: true, protocol: route53Protocol{},
	throttled: &apiError{http.StatusBadRequest, "Throttling", "Rate exceeded"},
	operations: map[string]operation{
		"CreateHostedZone":              changes(createHostedZone),
		"GetHostedZone":                 reads(getHostedZone),
		"ListHostedZones":               reads(listHostedZones),
		"ListHostedZonesByName":         reads(listHostedZonesByName),
		"UpdateHostedZoneComment":       changes(updateHostedZoneComment),
		"DeleteHostedZone":              changes(deleteHostedZone),
		"AssociateVPCWithHostedZone":    changes(associateVPCWithHostedZone),
		"DisassociateVPCFromHostedZone": changes(disassociateVPCFromHostedZone),
		"ChangeResourceRecordSets":      changes(changeResourceRecordSets),
		"ListResourceRecordSets":        reads(listResourceRecordSets),
		"GetChange":                     reads(getChange),
		"ChangeTagsForResource":         changes(changeZoneTags),
		"ListTagsForResource":           reads(listZoneTags),
		"ListTagsForResources":          reads(listTagsOfZones),
	},
}

// route53PageSize lowers an oversized request, where other services refuse it.
func (r *request) route53PageSize(asked *int, most int) (int, error) {
	size, err := r.pageSize(asked, pageSizes{1, math.MaxInt32, most, "InvalidInput"})
	return min(size, most), err
}

type changeInfo struct {
	Id, Status  string
	SubmittedAt time.Time
}

type changeResult struct{ ChangeInfo changeInfo }

// newChange puts the time into the change's id, so that changes need no state.
func (r *request) newChange() changeResult {
	id := fmt.Sprintf("/change/C%013d%s", r.time.UnixMilli(), upperID("", 7))
	return changeResult{changeInfo{id, "PENDING", r.timestamp()}}
}

var changeID = regexp.MustCompile(`^C(\d{13})\w{7}$`)

func getChange(_ *request, in *struct{ Id string }) (any, error) {
	match := changeID.FindStringSubmatch(in.Id)
	if match == nil {
		return nil, notFound("NoSuchChange", "A change with the specified change ID does not exist.")
	}
	submitted, err := strconv.ParseInt(match[1], 10, 64)
	return changeResult{changeInfo{"/change/" + in.Id, "INSYNC", time.UnixMilli(submitted).UTC()}}, err
}

var octalEscape = regexp.MustCompile(`\\[0-3][0-7]{2}`)

// dnsName spells a name as Route53 stores it: in lower case, with a trailing dot, and with octal
// escapes for everything but letters, digits, hyphens and underscores.
func dnsName(name string) string {
	name = octalEscape.ReplaceAllStringFunc(name, func(escape string) string {
		code, _ := strconv.ParseUint(escape[1:], 8, 8) // The pattern admits only what fits.
		return string([]byte{byte(code)})
	})
	var stored []byte
	for _, c := range []byte(strings.TrimSuffix(name, ".") + ".") {
		switch {
		case c >= 'A' && c <= 'Z':
			stored = append(stored, c-'A'+'a')
		case c >= 'a' && c <= 'z', c >= '0' && c <= '9', c == '-', c == '_', c == '.':
			stored = append(stored, c)
		default:
			stored = fmt.Appendf(stored, `\%03o`, c)
		}
	}
	return string(stored)
}

func dnsLabels(stored string) []string { return strings.Split(strings.TrimSuffix(stored, "."), ".") }

func isDNSName(stored string) bool {
	return len(stored) <= 255 && !slices.ContainsFunc(dnsLabels(stored), func(label string) bool { return label == "" || len(label) > 63 })
}

// dnsOrder is the key by which Route53 sorts names: com.example.www. for www.example.com.
func dnsOrder(stored string) string {
	labels := dnsLabels(stored)
	slices.Reverse(labels)
	return strings.Join(labels, ".") + "."
}
