package aws

import (
	"maps"
	"net/http"
	"strings"
)

var eksService = &service{
	name: "eks", protocol: eksProtocol{},
	throttled: &apiError{http.StatusTooManyRequests, "TooManyRequestsException", "Too Many Requests"},
	operations: map[string]operation{
		"CreateCluster":             changes(createEKSCluster),
		"DescribeCluster":           reads(inCluster(describeEKSCluster)),
		"UpdateClusterConfig":       changes(inCluster(updateClusterConfig)),
		"UpdateClusterVersion":      changes(inCluster(updateClusterVersion)),
		"AssociateEncryptionConfig": changes(inCluster(associateEncryptionConfig)),
		"DeleteCluster":             changes(inCluster(deleteEKSCluster)),
		"DescribeUpdate":            reads(inCluster(describeUpdate)),

		"CreateNodegroup":        changes(inCluster(createNodegroup)),
		"DescribeNodegroup":      reads(inCluster(describeNodegroup)),
		"UpdateNodegroupConfig":  changes(inCluster(updateNodegroupConfig)),
		"UpdateNodegroupVersion": changes(inCluster(updateNodegroupVersion)),
		"DeleteNodegroup":        changes(inCluster(deleteNodegroup)),

		"CreateAddon":                    changes(inCluster(createAddon)),
		"DescribeAddon":                  reads(inCluster(describeAddon)),
		"UpdateAddon":                    changes(inCluster(updateAddon)),
		"DeleteAddon":                    changes(inCluster(deleteAddon)),
		"DescribePodIdentityAssociation": reads(inCluster(describePodIdentity)),

		"TagResource":   changes(retagEKS),
		"UntagResource": changes(retagEKS),
	},
}

const eksCreating, eksActive, eksUpdating, eksDeleting = "CREATING", "ACTIVE", "UPDATING", "DELETING"

// eksNames are what a call can be about. Name is the cluster's.
type eksNames struct{ Name, NodegroupName, AddonName, UpdateId, AssociationId string }

// eksResource is what clusters, node groups and add-ons have in common.
type eksResource struct {
	Status    string
	CreatedAt float64
	Tags      map[string]string
}

type eksUpdate struct{ Id, Status, Type string }

func eksInvalid(format string, args ...any) error {
	return refuse("InvalidParameterException", format, args...)
}

func eksInUse(format string, args ...any) error {
	return conflict("ResourceInUseException", format, args...)
}

func findEKS[T any](rows table[T], noun, name string) (*T, error) {
	if row := rows[name]; row != nil {
		return row, nil
	}
	return nil, notFound("ResourceNotFoundException", "No %s found for name: %s.", noun, name)
}

func inCluster[In any](handle func(*request, *eksCluster, *In) (any, error)) func(*request, *In) (any, error) {
	return func(r *request, in *In) (any, error) {
		cluster, err := findEKS(r.region.clusters, "cluster", r.params.Get("Name"))
		if err != nil {
			return nil, err
		}
		return handle(r, cluster, in)
	}
}

// begin starts the making of a resource.
func (e *eksResource) begin(r *request, made func()) {
	e.Status, e.CreatedAt = eksCreating, float64(r.time.UnixMilli())/1000
	r.later(func() {
		if e.Status == eksCreating {
			e.Status = eksActive
			made()
		}
	})
}

// update starts a change, which shows only once it is over.
func (e *eksResource) update(r *request, cluster *eksCluster, kind string, apply func()) (any, error) {
	if e.Status != eksActive {
		return nil, eksInUse("It cannot be updated while it is in the %s state.", e.Status)
	}
	update := &eksUpdate{newUUID(), "InProgress", kind}
	e.Status, cluster.updates[update.Id] = eksUpdating, update
	r.later(func() {
		if update.Status = "Cancelled"; e.Status == eksUpdating {
			e.Status, update.Status = eksActive, "Successful"
			apply()
		}
	})
	return struct{ Update *eksUpdate }{update}, nil
}

func (e *eksResource) end(r *request, remove func()) {
	if e.Status != eksDeleting {
		e.Status = eksDeleting
		r.later(remove)
	}
}

func describeUpdate(_ *request, cluster *eksCluster, in *eksNames) (any, error) {
	update, err := findEKS(cluster.updates, "update", in.UpdateId)
	return struct{ Update *eksUpdate }{update}, err
}

func (r *request) checkEKSRole(arn string) error {
	if match := roleARN.FindStringSubmatch(arn); match == nil || r.roles[strings.ToLower(match[2])] == nil {
		return eksInvalid("Role with arn: %s, could not be assumed because it does not exist or the trusted entity is not correct", arn)
	}
	return nil
}

func (g *region) eksByARN(arn string) *eksResource {
	for _, cluster := range g.clusters {
		if cluster.Arn == arn {
			return &cluster.eksResource
		}
		for _, group := range cluster.nodegroups {
			if group.NodegroupArn == arn {
				return &group.eksResource
			}
		}
		for _, addon := range cluster.addons {
			if addon.AddonArn == arn {
				return &addon.eksResource
			}
		}
	}
	return nil
}

func retagEKS(r *request, in *struct {
	ResourceArn string
	Tags        map[string]string
	TagKeys     []string
}) (any, error) {
	found := r.region.eksByARN(in.ResourceArn)
	if found == nil {
		return nil, notFound("NotFoundException", "The resource %s was not found.", in.ResourceArn)
	}
	found.Tags = edited(found.Tags, in.Tags, in.TagKeys)
	return nil, nil
}

func edited(have, set map[string]string, remove []string) map[string]string {
	result := map[string]string{}
	maps.Copy(result, have)
	maps.Copy(result, set)
	for _, key := range remove {
		delete(result, key)
	}
	return result
}
