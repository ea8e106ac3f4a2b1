package aws

import "cmp"

type addon struct {
	eksResource
	ClusterName, AddonName, AddonArn, AddonVersion string
	ConfigurationValues, ServiceAccountRoleArn     string
	PodIdentityAssociations                        []string
}

type podIdentity struct{ ServiceAccount, RoleArn string }

type addonResult struct{ Addon *addon }

type addonInput struct {
	eksNames
	AddonVersion, ConfigurationValues, ServiceAccountRoleArn string
	PodIdentityAssociations                                  []podIdentity
	Tags                                                     map[string]string
}

// apply keeps what is left out, bar the role.
func (a *addon) apply(g *region, c *eksCluster, in *addonInput) {
	a.AddonVersion, a.ServiceAccountRoleArn = cmp.Or(in.AddonVersion, a.AddonVersion), in.ServiceAccountRoleArn
	a.ConfigurationValues = cmp.Or(in.ConfigurationValues, a.ConfigurationValues)
	if in.PodIdentityAssociations != nil {
		a.PodIdentityAssociations = nil
	}
	for _, identity := range in.PodIdentityAssociations {
		id := ec2ID("a")
		c.podIdentities[id] = &identity
		a.PodIdentityAssociations = append(a.PodIdentityAssociations, g.arn("eks", "podidentityassociation/"+c.Name+"/"+id))
	}
}

func createAddon(r *request, c *eksCluster, in *addonInput) (any, error) {
	if err := c.checkActive(); err != nil {
		return nil, err
	}
	if c.addons[in.AddonName] != nil {
		return nil, eksInUse("Addon already exists.")
	}
	a := &addon{
		eksResource: eksResource{Tags: in.Tags}, ClusterName: c.Name, AddonName: in.AddonName, AddonVersion: "v1.0.0-eksbuild.1",
		AddonArn: r.region.arn("eks", "addon/"+c.Name+"/"+in.AddonName+"/"+newUUID()),
	}
	c.addons[a.AddonName] = a
	a.apply(r.region, c, in)
	a.begin(r, func() {})
	return addonResult{a}, nil
}

func describeAddon(_ *request, c *eksCluster, in *eksNames) (any, error) {
	a, err := findEKS(c.addons, "addon", in.AddonName)
	return addonResult{a}, err
}

func updateAddon(r *request, c *eksCluster, in *addonInput) (any, error) {
	a, err := findEKS(c.addons, "addon", in.AddonName)
	if err != nil {
		return nil, err
	}
	return a.update(r, c, "AddonUpdate", func() { a.apply(r.region, c, in) })
}

func deleteAddon(r *request, c *eksCluster, in *eksNames) (any, error) {
	a, err := findEKS(c.addons, "addon", in.AddonName)
	if err == nil {
		a.end(r, func() { delete(c.addons, a.AddonName) })
	}
	return addonResult{a}, err
}

func describePodIdentity(_ *request, c *eksCluster, in *eksNames) (any, error) {
	found, err := findEKS(c.podIdentities, "association", in.AssociationId)
	return struct{ Association *podIdentity }{found}, err
}
