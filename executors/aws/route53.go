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

// zoneName returns a hosted zone's domain, asking only the first time.
func zoneName(ctx context.Context, c *client, id string) (string, error) {
	if name, known := c.zoneNames.Load(id); known {
		return name.(string), nil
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
	c.zoneNames.Store(id, plainName(*out.HostedZone.Name))
	return out, nil
}

// recordSets reads from where the input starts, for as long as more accepts the next page's first name.
func recordSets(
	ctx context.Context, c *client, in route53.ListResourceRecordSetsInput, more func(nextName string) bool,
) ([]r53types.ResourceRecordSet, error) {
	var sets []r53types.ResourceRecordSet
	for {
		page, err := c.route53.ListResourceRecordSets(ctx, &in)
		if err != nil {
			return nil, err
		}
		sets = append(sets, page.ResourceRecordSets...)
		if page.IsTruncated && page.NextRecordName == nil {
			return nil, incompleteReply("ListResourceRecordSets")
		}
		if !page.IsTruncated || !more(*page.NextRecordName) {
			return sets, nil
		}
		in.StartRecordName, in.StartRecordType, in.StartRecordIdentifier = page.NextRecordName, page.NextRecordType, page.NextRecordIdentifier
	}
}

func allRecordSets(ctx context.Context, c *client, zoneID string) ([]r53types.ResourceRecordSet, error) {
	in := route53.ListResourceRecordSetsInput{HostedZoneId: &zoneID, MaxItems: new(int32(recordPageSize))}
	return recordSets(ctx, c, in, func(string) bool { return true })
}

func changeRecordSets(ctx context.Context, c *client, zoneID string, action r53types.ChangeAction, sets ...r53types.ResourceRecordSet) error {
	changes := each(sets, func(set r53types.ResourceRecordSet) r53types.Change {
		return r53types.Change{Action: action, ResourceRecordSet: &set}
	})
	return errorOf(c.route53.ChangeResourceRecordSets(ctx, &route53.ChangeResourceRecordSetsInput{
		HostedZoneId: &zoneID, ChangeBatch: &r53types.ChangeBatch{Changes: changes},
	}))
}
