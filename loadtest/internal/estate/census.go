package estate

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kedge/kedge/internal/sandbox"
)

// Found is a resource that is in the cloud.
type Found struct {
	Kind Kind
	// ID is how sandbox.Call names it. Region is empty for the global services.
	ID, Region string
	// Claim is the claim that its name or its tags point to, if any.
	Claim string
	// Leaving says that the cloud has taken a delete, and has yet to finish it.
	Leaving bool
	// Text is all that the cloud says of it.
	Text string
}

func (f Found) String() string {
	return strings.TrimSpace(fmt.Sprint(f.Kind, " ", f.ID, " ", f.Region))
}

// Service returns the sandbox's name for the service that holds it.
func (f Found) Service() string { return listings[f.Kind].service }

// Revisions returns the revision that each of its revised fields shows, or -1 for one that is missing.
func (f Found) Revisions() []int {
	var shown []int
	for _, p := range revised[f.Kind] {
		switch p.from {
		case "revision":
			shown = append(shown, soleNumber(revisionText, f.Text, 0))
		case "setting":
			shown = append(shown, soleNumber(listings[f.Kind].setting, f.Text, firstSetting))
		}
	}
	return shown
}

func soleNumber(pattern *regexp.Regexp, text string, base int) int {
	matches := pattern.FindAllStringSubmatch(text, -1)
	if len(matches) != 1 {
		return -1
	}
	number, _ := strconv.Atoi(matches[0][1])
	return number - base
}

// listing is how to find every resource of a kind.
type listing struct {
	service, action string
	regional        bool
	// details are the actions that tell more of one resource, and query their parameters.
	details []string
	query   string
	setting *regexp.Regexp
}

var (
	claimName    = regexp.MustCompile(`stack-\d{5}`)
	revisionText = regexp.MustCompile(`revision-(\d+)`)

	listings = map[Kind]listing{
		VPC:           {service: "ec2", action: "DescribeVpcs", regional: true},
		Subnet:        {service: "ec2", action: "DescribeSubnets", regional: true},
		SecurityGroup: {service: "ec2", action: "DescribeSecurityGroups", regional: true, setting: regexp.MustCompile(`<fromPort>443</fromPort><toPort>(\d+)`)},
		Instance:      {service: "rds", action: "DescribeDBInstances", regional: true, setting: regexp.MustCompile(`<MaxAllocatedStorage>(\d+)`)},
		Zone:          {service: "route53", action: "ListHostedZones"},
		Record:        {service: "route53", action: "ListResourceRecordSets", setting: regexp.MustCompile(`<TTL>(\d+)`)},
		Bucket:        {service: "s3", action: "ListBuckets", details: []string{"GetBucketTagging"}, query: "BucketName="},
		Role:          {service: "iam", action: "ListRoles", details: []string{"ListRoleTags"}, query: "RoleName=", setting: regexp.MustCompile(`<MaxSessionDuration>(\d+)`)},
		Queue: {
			service: "sqs", action: "ListQueues", regional: true, details: []string{"GetQueueAttributes", "ListQueueTags"},
			query: "AttributeNames.1=All&QueueUrl=", setting: regexp.MustCompile(`"VisibilityTimeout":"(\d+)`),
		},
	}
)

// page is the reply to any of the lists.
type page struct {
	VPCs      []row `xml:"vpcSet>item"`
	Subnets   []row `xml:"subnetSet>item"`
	Groups    []row `xml:"securityGroupInfo>item"`
	Instances []row `xml:"DescribeDBInstancesResult>DBInstances>DBInstance"`
	Roles     []row `xml:"ListRolesResult>Roles>member"`
	Buckets   []row `xml:"Buckets>Bucket"`
	Zones     []row `xml:"HostedZones>HostedZone"`
	Records   []row `xml:"ResourceRecordSets>ResourceRecordSet"`
	QueueUrls []string
}

type row struct {
	VPC                                    string `xml:"vpcId"`
	Subnet                                 string `xml:"subnetId"`
	Group                                  string `xml:"groupId"`
	GroupName                              string `xml:"groupName"`
	DBInstanceIdentifier, DBInstanceStatus string
	RoleName, Id, Name, Type, BucketRegion string
	Text                                   string `xml:",innerxml"`
}

var (
	// morePages matches the ways in which a list says that it was cut short.
	morePages = regexp.MustCompile(`<IsTruncated>true|<Marker>[^<]|<[nN]extToken>[^<]|<ContinuationToken>[^<]`)
	// incidental is what changes while a resource stays as it is. A zone's records are listed themselves.
	incidental = regexp.MustCompile(`<(RequestId|ResourceRecordSetCount)>[^<]*`)
)

// Census lists what the cloud holds in one service, or in all if that is empty. It leaves out the
// audit queue, and what comes with a VPC or a zone.
func (a *Account) Census(service string) ([]Found, error) {
	var all []Found
	for kind, l := range listings {
		if service != "" && service != l.service || kind == Record {
			continue
		}
		places := []string{""}
		if l.regional {
			places = regions
		}
		for _, region := range places {
			found, err := a.list(kind, region, "")
			if err != nil {
				return nil, fmt.Errorf("list every %s: %w", kind, err)
			}
			all = append(all, found...)
		}
	}
	return all, nil
}

func (a *Account) list(kind Kind, region, query string) (all []Found, err error) {
	l := listings[kind]
	rows, err := a.rows(l, region, query)
	if err != nil {
		return nil, err
	}
	for _, r := range rows {
		if r.GroupName == "default" || r.Type == "NS" || r.Type == "SOA" || r.Name == path.Base(sandbox.AuditQueueURL("")) {
			continue
		}
		id := path.Base(cmp.Or(r.Group, r.Subnet, r.VPC, r.DBInstanceIdentifier, r.RoleName, r.Id, strings.TrimSuffix(r.Name, ".")))
		found := Found{Kind: kind, ID: id, Region: cmp.Or(r.BucketRegion, region), Leaving: r.DBInstanceStatus == "deleting", Text: r.Text}
		for _, action := range l.details {
			reply, err := a.do(request{l.service + ":" + action, l.query + id}, Claim{Region: found.Region}, "")
			if err != nil && !strings.Contains(err.Error(), "NoSuchTagSet") {
				return nil, err
			}
			found.Text += string(reply)
		}
		found.Text, found.Claim = incidental.ReplaceAllString(found.Text, ""), claimName.FindString(id+found.Text)
		all = append(all, found)
		if kind == Zone {
			records, err := a.list(Record, "", "Id="+id)
			if err != nil {
				return nil, err
			}
			all = append(all, records...)
		}
	}
	return all, nil
}

func (a *Account) rows(l listing, region, query string) ([]row, error) {
	reply, err := a.do(request{l.service + ":" + l.action, query}, Claim{Region: region}, "")
	if err != nil {
		return nil, err
	}
	if morePages.Match(reply) {
		return nil, errors.New("there are more than fit in one page, so the estate is too large for a census")
	}
	var p page
	if l.service == "sqs" {
		err = json.Unmarshal(reply, &p)
	} else {
		err = xml.Unmarshal(reply, &p)
	}
	rows := slices.Concat(p.VPCs, p.Subnets, p.Groups, p.Instances, p.Roles, p.Buckets, p.Zones, p.Records)
	for _, queue := range p.QueueUrls {
		rows = append(rows, row{Name: path.Base(queue)})
	}
	return rows, err
}
