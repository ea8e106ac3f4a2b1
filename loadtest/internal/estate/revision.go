package estate

import (
	"fmt"
	"strings"
)

// The kinds that only revisable claims make. Nothing stops a second VPC beside the first, so it is
// the kind that shows a repeated create.
const (
	VPC  Kind = "VPC"
	Zone Kind = "Zone"
)

// firstSetting is valid as a TTL, a port, a timeout, a session length and a storage limit.
const firstSetting = 3600

const revisableFields = `                revision: {type: string}
                setting: {type: integer}
                domain: {type: string}
                now: {type: boolean}
`

// quotedPatch is patch for a path that may hold brackets.
const quotedPatch = `
              - {type: FromCompositeFieldPath, fromFieldPath: spec.%s, toFieldPath: "spec.forProvider.%s"}`

var (
	revisionTag = fieldPatch{"revision", "tags.revision"}

	// revised is what a revision changes in each kind.
	revised = map[Kind][]fieldPatch{
		SecurityGroup: {revisionTag, {"setting", "ingress[0].toPort"}},
		Instance:      {revisionTag, {"setting", "maxAllocatedStorage"}, {"now", "applyImmediately"}},
		Queue:         {revisionTag, {"setting", "visibilityTimeoutSeconds"}},
		Role:          {revisionTag, {"setting", "maxSessionDuration"}},
		Record:        {{"setting", "ttl"}},
		Zone:          {{"revision", "comment"}},
		Subnet:        {revisionTag}, Bucket: {revisionTag}, VPC: {revisionTag},
	}

	revisableOnly = map[Kind]kind{
		VPC:  {apiVersion: "ec2.aws.upbound.io/v1beta1", declared: "cidrBlock: 10.1.0.0/16", patches: []fieldPatch{inRegion, tagged}},
		Zone: {apiVersion: "route53.aws.upbound.io/v1beta1", patches: []fieldPatch{{"domain", "name"}}},
	}
)

// Revisable returns the XRD and Compositions to apply over the Foundation, so that claims can be
// revised and make every kind between them.
func Revisable() string {
	documents := []string{definition + revisableFields}
	for _, s := range []shape{database, pipeline, site, worker} {
		text := fmt.Appendf(nil, compositionHead, s.name)
		for _, name := range s.revisableKinds() {
			k, ok := kinds[name]
			if !ok {
				k = revisableOnly[name]
			}
			text = fmt.Appendf(text, composedResource, strings.ToLower(string(name)), k.apiVersion, name, k.declared)
			for _, patches := range [][]fieldPatch{k.patches, revised[name]} {
				for _, p := range patches {
					text = fmt.Appendf(text, quotedPatch, p.from, p.to)
				}
			}
		}
		documents = append(documents, string(text))
	}
	return strings.Join(documents, "\n---\n")
}

func (s shape) revisableKinds() []Kind {
	if s == site {
		return append(s.kinds[:], VPC, Zone)
	}
	return append(s.kinds[:], VPC)
}

// RevisableKinds returns what the claim makes under Revisable's Compositions.
func (c Claim) RevisableKinds() []Kind { return c.shape.revisableKinds() }

// Revision returns the claim's manifest at a revision. Each changes every one of its resources.
func (c Claim) Revision(revision int) []byte {
	return fmt.Appendf(nil, "%s, domain: %s, revision: revision-%d, setting: %d, now: true}\n",
		strings.TrimSuffix(string(c.Manifest()), "}\n"), c.Name+domain, revision, firstSetting+revision)
}
