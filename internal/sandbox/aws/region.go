package aws

import (
	"strconv"
	"strings"
	"time"
)

// region holds the regional resources. It comes into being when a call first names it.
type region struct {
	name            string
	vpcs            table[vpc]
	ruleEntries     table[ruleEntry]
	subnets         table[subnet]
	groups          table[securityGroup]
	databases       table[dbInstance]
	snapshots       table[dbSnapshot]
	subnetGroups    table[dbSubnetGroup]
	parameterGroups table[dbParameterGroup]
	queues          table[queue]
	queueDeletions  map[string]time.Time
	staleTags       map[string]staleTags
	defaultVpcID    string
	// transitions are the instances that are busy, soonest done first.
	transitions []transition
	indexes

	clusters          table[eksCluster]
	cacheSubnetGroups table[cacheSubnetGroup]
	cacheClusters     table[cacheCluster]
	replicationGroups table[replicationGroup]
	// background is what EKS and ElastiCache are busy with.
	background []work
}

func (s *Server) regionNamed(name string) *region {
	if s.regions[name] == nil {
		g := &region{
			name: name, vpcs: table[vpc]{}, subnets: table[subnet]{}, groups: table[securityGroup]{}, ruleEntries: table[ruleEntry]{},
			databases: table[dbInstance]{}, snapshots: table[dbSnapshot]{},
			subnetGroups: table[dbSubnetGroup]{}, parameterGroups: table[dbParameterGroup]{},
			queues: table[queue]{}, queueDeletions: map[string]time.Time{},
			staleTags: map[string]staleTags{}, indexes: newIndexes(),
			clusters: table[eksCluster]{}, cacheSubnetGroups: table[cacheSubnetGroup]{},
			cacheClusters: table[cacheCluster]{}, replicationGroups: table[replicationGroup]{},
		}
		g.addDefaultVpc()
		s.regions[name] = g
	}
	return s.regions[name]
}

type availabilityZone struct{ name, id string }

var compassPoints = strings.NewReplacer(
	"-", "", "north", "n", "south", "s", "east", "e", "west", "w", "central", "c")

func (g *region) availabilityZones() []availabilityZone {
	letters := "abc"
	switch g.name {
	case "us-east-1":
		letters = "abcdef"
	case "us-west-2":
		letters = "abcd"
	}
	var zones []availabilityZone
	for i, letter := range letters {
		zones = append(zones, availabilityZone{g.name + string(letter), compassPoints.Replace(g.name) + "-az" + strconv.Itoa(i+1)})
	}
	return zones
}
