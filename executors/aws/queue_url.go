package aws

import (
	"net/url"
	"slices"
	"strings"
)

// queueAddress is what a queue's URL says. The region is empty if the host names none.
type queueAddress struct {
	region, account, name string
}

func parseQueueURL(text string) (queueAddress, bool) {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Host == "" {
		return queueAddress{}, false
	}
	segments := strings.Split(strings.Trim(parsed.Path, "/"), "/")
	if len(segments) < 2 {
		return queueAddress{}, false
	}
	address := queueAddress{account: segments[len(segments)-2], name: segments[len(segments)-1]}
	labels := strings.Split(parsed.Hostname(), ".")
	if at := slices.IndexFunc(labels, regionName.MatchString); at >= 0 {
		address.region = labels[at]
	}
	return address, true
}
