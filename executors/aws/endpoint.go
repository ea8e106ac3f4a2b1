package aws

import (
	"net/url"
	"slices"
	"strings"
)

// endpointSpec sends calls somewhere other than AWS's own hosts.
type endpointSpec struct {
	URL      endpointURL `json:"url" kedge:"required"`
	Services []string    `json:"services"`
	// An overridden host is never rewritten, whatever this says.
	HostnameImmutable bool `json:"hostnameImmutable"`

	Source        string `json:"source" enum:"ServiceMetadata,Custom"`
	PartitionID   string `json:"partitionId"`
	SigningMethod string `json:"signingMethod"`
	SigningName   string `json:"signingName"`
	SigningRegion string `json:"signingRegion"`
}

type endpointURL struct {
	Type    string `json:"type" kedge:"required" enum:"Static,Dynamic,Auto"`
	Static  string `json:"static"`
	Dynamic struct {
		Host     string `json:"host"`
		Protocol string `json:"protocol" enum:"http,https"`
	} `json:"dynamic"`
}

func (e *endpointSpec) check() error {
	if e == nil {
		return nil
	}
	for _, field := range []struct {
		name string
		set  bool
	}{
		{"partitionId", e.PartitionID != ""},
		{"signingMethod", e.SigningMethod != ""},
		{"signingName", e.SigningName != ""},
		{"signingRegion", e.SigningRegion != ""},
		{"source: ServiceMetadata", e.Source == "ServiceMetadata"},
	} {
		if field.set {
			return invalidf("spec.endpoint.%s is not supported", field.name)
		}
	}
	return e.URL.check()
}

func (u endpointURL) check() error {
	switch u.Type {
	case "Auto":
	case "Static":
		parsed, err := url.Parse(u.Static)
		if err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
			return invalidf("spec.endpoint.url.static must be an http or https URL")
		}
	case "Dynamic":
		if u.Dynamic.Host == "" || u.Dynamic.Protocol == "" {
			return invalidf("spec.endpoint.url.dynamic needs a host and a protocol")
		}
	default:
		return invalidf("spec.endpoint.url.type must be Static, Dynamic or Auto")
	}
	return nil
}

// override replaces base if the spec covers the service.
func (e *endpointSpec) override(base **string, service, region string) {
	if e == nil {
		return
	}
	named := slices.ContainsFunc(e.Services, func(s string) bool { return strings.EqualFold(s, service) })
	if len(e.Services) > 0 && !named {
		return
	}
	switch e.URL.Type {
	case "Static":
		*base = new(e.URL.Static)
	case "Dynamic":
		host := service
		if !isGlobal(service) {
			host += "." + region
		}
		*base = new(e.URL.Dynamic.Protocol + "://" + host + "." + e.URL.Dynamic.Host)
	}
}
