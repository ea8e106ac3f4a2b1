package aws

import (
	"maps"
	"slices"
	"strings"
)

const (
	// defaultParameterGroup, followed by a family, names that family's default group.
	defaultParameterGroup = "default."
	maxParametersPerCall  = 20
)

type dbParameterGroup struct {
	DBParameterGroupName, DBParameterGroupFamily, DBParameterGroupArn, Description string

	tags       tags
	parameters table[dbParameter]
}

type dbParameter struct {
	ParameterName, ParameterValue, ApplyMethod, ApplyType, Source string
	IsModifiable                                                  bool
}

type dbParameterGroupResult struct{ DBParameterGroup *dbParameterGroup }

func (d dbParameterGroupResult) resource() any { return d.DBParameterGroup }

// engineDefaults is a sample of what every real group holds, enough to show up a client that
// forgets the Source filter or the apply method. Names outside it are taken as dynamic.
func engineDefaults(family string) table[dbParameter] {
	sample := [][3]string{{"autocommit", "1", "dynamic"}, {"max_connections", "150", "dynamic"}, {"performance_schema", "0", "static"}}
	if strings.HasPrefix(family, "postgres") {
		sample = [][3]string{{"work_mem", "4096", "dynamic"}, {"max_connections", "100", "static"}, {"shared_preload_libraries", "pg_stat_statements", "static"}}
	}
	defaults := table[dbParameter]{}
	for _, each := range sample {
		defaults[each[0]] = &dbParameter{each[0], each[1], "pending-reboot", each[2], "engine-default", true}
	}
	return defaults
}

func (g *region) newParameterGroup(name, family, description string) *dbParameterGroup {
	return &dbParameterGroup{
		DBParameterGroupName: name, DBParameterGroupFamily: family, DBParameterGroupArn: g.arn("rds", "pg:"+name),
		Description: description, parameters: engineDefaults(family),
	}
}

// findParameterGroup makes a family's default group on first use.
func (g *region) findParameterGroup(name string) (*dbParameterGroup, error) {
	name = strings.ToLower(name)
	if family, ok := strings.CutPrefix(name, defaultParameterGroup); ok && g.parameterGroups[name] == nil && isParameterFamily(family) {
		g.parameterGroups[name] = g.newParameterGroup(name, family, "Default parameter group for "+family)
	}
	if group := g.parameterGroups[name]; group != nil {
		return group, nil
	}
	return nil, notFound("DBParameterGroupNotFound", "DBParameterGroup not found: %s", name)
}

func (g *region) findCustomParameterGroup(name string) (*dbParameterGroup, error) {
	group, err := g.findParameterGroup(name)
	if err == nil && strings.HasPrefix(group.DBParameterGroupName, defaultParameterGroup) {
		return nil, badValue("Default parameter groups cannot be modified or deleted.")
	}
	return group, err
}

func createDBParameterGroup(r *request, in *struct {
	DBParameterGroupName, DBParameterGroupFamily, Description string
	Tags                                                      tags `query:"Tags.Tag"`
}) (any, error) {
	name, err := parseIdentifier("DBParameterGroupName", in.DBParameterGroupName, 255)
	family := strings.ToLower(in.DBParameterGroupFamily)
	switch {
	case err != nil:
		return nil, err
	case !isParameterFamily(family):
		return nil, badValue("ParameterGroupFamily %s is not a valid parameter group family", in.DBParameterGroupFamily)
	case in.Description == "":
		return nil, badValue("The parameter Description must be provided and must not be blank.")
	case r.region.parameterGroups[name] != nil:
		return nil, refuse("DBParameterGroupAlreadyExists", "Parameter group %s already exists", name)
	}
	group := r.region.newParameterGroup(name, family, in.Description)
	if err := group.tags.add(in.Tags, "InvalidParameterValue"); err != nil {
		return nil, err
	}
	r.region.parameterGroups[name] = group
	return dbParameterGroupResult{group}, nil
}

func describeDBParameterGroups(r *request, in *struct {
	DBParameterGroupName string
	rdsListInput
}) (any, error) {
	rows, err := narrow(r.region.parameterGroups, in.DBParameterGroupName, r.region.findParameterGroup)
	if err != nil {
		return nil, err
	}
	groups, marker, err := pageRDS(r, rows, in.rdsListInput, nil)
	return struct {
		DBParameterGroups []*dbParameterGroup `xml:"DBParameterGroups>DBParameterGroup"`
		Marker            string              `xml:",omitempty"`
	}{groups, marker}, err
}

func describeDBParameters(r *request, in *struct {
	DBParameterGroupName, Source string
	rdsListInput
}) (any, error) {
	group, err := r.region.findParameterGroup(in.DBParameterGroupName)
	if err != nil {
		return nil, err
	}
	if !slices.Contains([]string{"", "user", "system", "engine-default"}, in.Source) {
		return nil, badValue("Invalid source: %s", in.Source)
	}
	parameters, marker, err := pageRDS(r, group.parameters, in.rdsListInput, func(p *dbParameter) bool {
		return in.Source == "" || in.Source == p.Source
	})
	return struct {
		Parameters []*dbParameter `xml:"Parameters>Parameter"`
		Marker     string         `xml:",omitempty"`
	}{parameters, marker}, err
}

type parametersInput struct {
	DBParameterGroupName string
	ResetAllParameters   bool
	Parameters           []dbParameter `query:"Parameters.Parameter"`
}

// changeParameters returns the group that a modify or reset names, if the call is sound.
func (g *region) changeParameters(in *parametersInput) (*dbParameterGroup, error) {
	group, err := g.findCustomParameterGroup(in.DBParameterGroupName)
	switch {
	case err != nil:
		return nil, err
	case len(in.Parameters) > maxParametersPerCall:
		return nil, badValue("Cannot modify more than %d parameters in a single request.", maxParametersPerCall)
	case in.ResetAllParameters == (len(in.Parameters) > 0):
		return nil, badCombination("Specify either a list of parameters or, to reset, ResetAllParameters.")
	}
	for _, p := range in.Parameters {
		if p.ParameterName == "" || p.ApplyMethod != "immediate" && p.ApplyMethod != "pending-reboot" {
			return nil, badValue("Each parameter needs a ParameterName, and an ApplyMethod of immediate or pending-reboot.")
		}
		if have := group.parameters[p.ParameterName]; have != nil && have.ApplyType == "static" && p.ApplyMethod == "immediate" {
			return nil, badCombination("cannot use immediate apply method for static parameter")
		}
	}
	return group, nil
}

func modifyDBParameterGroup(r *request, in *parametersInput) (any, error) {
	group, err := r.region.changeParameters(in)
	if err != nil {
		return nil, err
	}
	for _, p := range in.Parameters {
		p.Source, p.IsModifiable = "user", true
		p.ApplyType = valueOr(group.parameters[p.ParameterName], dbParameter{ApplyType: "dynamic"}).ApplyType
		group.parameters[p.ParameterName] = &p
	}
	return struct{ DBParameterGroupName string }{group.DBParameterGroupName}, nil
}

func resetDBParameterGroup(r *request, in *parametersInput) (any, error) {
	group, err := r.region.changeParameters(in)
	if err != nil {
		return nil, err
	}
	for _, p := range in.Parameters {
		delete(group.parameters, p.ParameterName)
	}
	parameters := engineDefaults(group.DBParameterGroupFamily)
	if !in.ResetAllParameters {
		maps.Copy(parameters, group.parameters)
	}
	group.parameters = parameters
	return struct{ DBParameterGroupName string }{group.DBParameterGroupName}, nil
}

func deleteDBParameterGroup(r *request, in *struct{ DBParameterGroupName string }) (any, error) {
	group, err := r.region.findCustomParameterGroup(in.DBParameterGroupName)
	if err != nil {
		return nil, err
	}
	if r.region.databaseUsing(dependency{onParameterGroup, group.DBParameterGroupName}) != nil {
		return nil, refuse("InvalidDBParameterGroupState", "One or more database instances are still members of this parameter group %s, so the group cannot be deleted",
			group.DBParameterGroupName)
	}
	delete(r.region.parameterGroups, group.DBParameterGroupName)
	return nil, nil
}
