package estate

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/kedge/kedge/internal/sandbox"
)

// ErrDrifted is wrapped by the error for a resource that exists, but not as declared.
var ErrDrifted = errors.New("not as declared")

var ec2ID = map[Kind]*regexp.Regexp{
	SecurityGroup: regexp.MustCompile(`<groupId>(sg-\w+)<`),
	Subnet:        regexp.MustCompile(`<subnetId>(subnet-\w+)<`),
}

// Account reaches an estate's resources in the sandbox, never through kedge. None of its calls
// is counted or throttled. It is safe for concurrent use.
type Account struct {
	// Style is how the estate is written, which decides what Meddle does to a security group.
	Style Style

	cloud *sandbox.Cloud
	// zones holds their ids by domain.
	zones map[string]string
}

// request is a call such as "iam:GetRole". Its query has the placeholders that fill replaces.
type request struct{ call, query string }

// OpenAccount needs the estate's Foundation to be in the cloud.
func OpenAccount(cloud *sandbox.Cloud) (*Account, error) {
	a := &Account{cloud: cloud, zones: map[string]string{}}
	for query := (url.Values{}); ; {
		reply, err := cloud.Do("auditor", regions[0], "route53", "ListHostedZones", query)
		if err != nil {
			return nil, fmt.Errorf("list the zones: %w", err)
		}
		var page struct {
			Zones      []struct{ Id, Name string } `xml:"HostedZones>HostedZone"`
			NextMarker string
		}
		if err := xml.Unmarshal(reply, &page); err != nil {
			return nil, fmt.Errorf("list the zones: %w", err)
		}
		for _, zone := range page.Zones {
			a.zones[strings.TrimSuffix(zone.Name, ".")] = path.Base(zone.Id)
		}
		if page.NextMarker == "" {
			return a, nil
		}
		query.Set("marker", page.NextMarker)
	}
}

// Meddle changes a declared field of the resource, which raises an audit event.
func (a *Account) Meddle(r Resource) error {
	id, err := a.ExternalName(r)
	if err == nil {
		_, err = a.do(a.Style.kind(r.Kind).drift, r.Claim, id)
	}
	return err
}

// Check returns nil if the resource exists and shows no trace of Meddle.
func (a *Account) Check(r Resource) error {
	k := kinds[r.Kind]
	reply, err := a.do(k.read, r.Claim, "")
	switch {
	case err != nil:
		return err
	case bytes.Contains(reply, []byte(k.drifted)):
		return fmt.Errorf("%s is %w", r, ErrDrifted)
	case !bytes.Contains(reply, []byte(a.fill(k.intact, r.Claim, ""))):
		return fmt.Errorf("%s is missing or unfinished", r)
	}
	return nil
}

// ExternalName returns what the provider reads the resource by. Twins are an error.
func (a *Account) ExternalName(r Resource) (string, error) {
	if r.Kind == Record {
		return a.fill("{zone}_{host}_A", r.Claim, ""), nil
	}
	if ec2ID[r.Kind] == nil {
		return r.Claim.Name, nil
	}
	reply, err := a.do(kinds[r.Kind].read, r.Claim, "")
	if err != nil {
		return "", err
	}
	ids := ec2ID[r.Kind].FindAllSubmatch(reply, -1)
	if len(ids) != 1 {
		return "", fmt.Errorf("the cloud has %d of %s", len(ids), r)
	}
	return string(ids[0][1]), nil
}

// NameInCalls returns how sandbox.Call names the resource. That is unique within a service.
func (a *Account) NameInCalls(r Resource) (service, name string, err error) {
	service, _, _ = strings.Cut(kinds[r.Kind].read.call, ":")
	if r.Kind == Record {
		return service, r.Claim.hostname(), nil
	}
	name, err = a.ExternalName(r)
	return service, name, err
}

func (a *Account) fill(text string, c Claim, id string) string {
	return strings.NewReplacer(
		"{name}", c.Name, "{id}", id, "{cidr}", c.cidr, "{host}", c.hostname(), "{zone}", a.zones[c.zone+domain],
		// S3 refuses to be told its first region.
		"{location}", strings.TrimPrefix(c.Region, "us-east-1"),
	).Replace(text)
}

func (a *Account) do(r request, c Claim, id string) (reply []byte, err error) {
	service, action, _ := strings.Cut(r.call, ":")
	params, err := url.ParseQuery(a.fill(r.query, c, id))
	if err == nil {
		reply, err = a.cloud.Do("meddler", c.Region, service, action, params)
	}
	if err != nil {
		return nil, fmt.Errorf("%s for %s: %w", r.call, c.Name, err)
	}
	return reply, nil
}
