package aws

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/route53"
	r53types "github.com/aws/aws-sdk-go-v2/service/route53/types"
)

const (
	zoneNotFound   = "NoSuchHostedZone"
	recordPageSize = 300
)

var octalEscape = regexp.MustCompile(`\\[0-3][0-7]{2}`)

// bareZoneID drops the prefix that Route 53 puts on an id in some places and not in others.
func bareZoneID(id string) string {
	return strings.TrimPrefix(strings.TrimPrefix(id, "/"), "hostedzone/")
}

func unescapeOctal(text string) string {
	return octalEscape.ReplaceAllStringFunc(text, func(escape string) string {
		code, _ := strconv.ParseUint(escape[1:], 8, 8)
		return string([]byte{byte(code)})
	})
}

// plainName returns a domain name in lower case, with no escapes and no final dot.
func plainName(name string) string {
	return strings.TrimSuffix(strings.ToLower(unescapeOctal(name)), ".")
}

func sameName(a, b string) bool { return plainName(a) == plainName(b) }

// storedName spells a plain name as Route 53 keeps it.
func storedName(name string) string {
	var stored strings.Builder
	for _, b := range []byte(name) {
		if 'a' <= b && b <= 'z' || '0' <= b && b <= '9' || b == '-' || b == '_' || b == '.' {
			stored.WriteByte(b)
		} else {
			fmt.Fprintf(&stored, `\%03o`, b)
		}
	}
	return stored.String() + "."
}

func inZone(name, zone string) bool { return name == zone || strings.HasSuffix(name, "."+zone) }

// qualifiedName returns the plain, full form of a name that may be relative to the zone.
func qualifiedName(name, zone string) string {
	switch name = plainName(name); {
	case name == "":
		return zone
	case inZone(name, zone):
		return name
	default:
		return name + "." + zone
	}
}

// zoneFacts is what never changes about a hosted zone.
type zoneFacts struct {
	name    string
	private bool
	// details is complete only for a public zone: a private one's VPCs come and go.
	details zone
}

// knownZone returns nil for a zone that has not been read yet.
func (c *client) knownZone(id string) *zoneFacts {
	stored, _ := c.zones.Load(id)
	facts, _ := stored.(*zoneFacts)
	return facts
}

// zoneName returns a hosted zone's domain, asking only the first time.
func zoneName(ctx context.Context, c *client, id string) (string, error) {
	if facts := c.knownZone(id); facts != nil {
		return facts.name, nil
	}
	out, err := getZone(ctx, c, id)
	if err != nil {
		return "", err
	}
	return plainName(value(out.HostedZone.Name)), nil
}

func getZone(ctx context.Context, c *client, id string) (*route53.GetHostedZoneOutput, error) {
	out, err := c.route53.GetHostedZone(ctx, &route53.GetHostedZoneInput{Id: &id})
	if err != nil {
		return nil, err
	}
	if value(out.HostedZone).Name == nil {
		return nil, incompleteReply("GetHostedZone")
	}
	c.zones.Store(id, &zoneFacts{plainName(*out.HostedZone.Name), value(out.HostedZone.Config).PrivateZone, zoneDetails(out)})
	return out, nil
}

// recordPages reads from where the input starts, for as long as more accepts the next page's first name.
func recordPages(c *client, in route53.ListResourceRecordSetsInput, more func(nextName string) bool) pager[r53types.ResourceRecordSet] {
	ended := false
	return func(ctx context.Context) ([]r53types.ResourceRecordSet, bool, error) {
		if ended {
			return nil, false, nil
		}
		page, err := c.route53.ListResourceRecordSets(ctx, &in)
		if err != nil {
			return nil, false, err
		}
		if page.IsTruncated && page.NextRecordName == nil {
			return nil, false, incompleteReply("ListResourceRecordSets")
		}
		ended = !page.IsTruncated || !more(*page.NextRecordName)
		in.StartRecordName, in.StartRecordType, in.StartRecordIdentifier = page.NextRecordName, page.NextRecordType, page.NextRecordIdentifier
		return page.ResourceRecordSets, !ended, nil
	}
}

func wholeZone(c *client, zoneID string, pageSize int32) pager[r53types.ResourceRecordSet] {
	return recordPages(c, route53.ListResourceRecordSetsInput{HostedZoneId: &zoneID, MaxItems: &pageSize}, func(string) bool { return true })
}
