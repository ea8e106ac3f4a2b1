package estate

import "regexp"

var vpcID = regexp.MustCompile(`vpc-\w+`)

// SeedUnmanaged makes an unmanaged resource beside each of the estate's, in the same region or zone.
func (a *Account) SeedUnmanaged(e Estate) error {
	vpcs := map[string]string{}
	for _, r := range e.Resources() {
		// The two sorts alternate in any list by name, so no list can stop half-way.
		other := r.Claim
		other.Name += "-unmanaged"
		if vpcs[other.vpc] == "" {
			reply, err := a.do(request{"ec2:CreateVpc", "CidrBlock=10.0.0.0/16"}, other, "")
			if err != nil {
				return err
			}
			vpcs[other.vpc] = string(vpcID.Find(reply))
		}
		if _, err := a.do(kinds[r.Kind].create, other, vpcs[other.vpc]); err != nil {
			return err
		}
	}
	return nil
}
