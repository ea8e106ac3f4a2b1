package aws

import (
	r53types "github.com/aws/aws-sdk-go-v2/service/route53/types"
)

// routing holds a record's routing policy. At most one is set.
type routing struct {
	CIDR         *cidrRouting         `json:"cidrRoutingPolicy,omitzero" listin:"v1beta1"`
	Failover     *failoverRouting     `json:"failoverRoutingPolicy,omitzero" listin:"v1beta1"`
	Geolocation  *geolocationRouting  `json:"geolocationRoutingPolicy,omitzero" listin:"v1beta1"`
	Geoproximity *geoproximityRouting `json:"geoproximityRoutingPolicy,omitzero" listin:"v1beta1"`
	Latency      *latencyRouting      `json:"latencyRoutingPolicy,omitzero" listin:"v1beta1"`
	Weighted     *weightedRouting     `json:"weightedRoutingPolicy,omitzero" listin:"v1beta1"`
	Multivalue   *bool                `json:"multivalueAnswerRoutingPolicy,omitzero"`
}

type cidrRouting struct {
	CollectionID *string `json:"collectionId,omitzero" kedge:"required"`
	LocationName *string `json:"locationName,omitzero" kedge:"required"`
}

type failoverRouting struct {
	Type *string `json:"type,omitzero" kedge:"required" enum:"PRIMARY,SECONDARY"`
}

type geolocationRouting struct {
	Continent   *string `json:"continent,omitzero"`
	Country     *string `json:"country,omitzero"`
	Subdivision *string `json:"subdivision,omitzero"`
}

type geoproximityRouting struct {
	Region         *string       `json:"awsRegion,omitzero"`
	Bias           *int32        `json:"bias,omitzero"`
	Coordinates    []coordinates `json:"coordinates,omitzero"`
	LocalZoneGroup *string       `json:"localZoneGroup,omitzero"`
}

type coordinates struct {
	Latitude  *string `json:"latitude,omitzero" kedge:"required"`
	Longitude *string `json:"longitude,omitzero" kedge:"required"`
}

type latencyRouting struct {
	Region *string `json:"region,omitzero" kedge:"required"`
}

type weightedRouting struct {
	Weight *int64 `json:"weight,omitzero" kedge:"required"`
}

func observedRouting(set r53types.ResourceRecordSet) routing {
	r := routing{Multivalue: nonZero(set.MultiValueAnswer)}
	if cidr := set.CidrRoutingConfig; cidr != nil {
		r.CIDR = &cidrRouting{CollectionID: cidr.CollectionId, LocationName: cidr.LocationName}
	}
	if set.Failover != "" {
		r.Failover = &failoverRouting{Type: new(string(set.Failover))}
	}
	if place := set.GeoLocation; place != nil {
		r.Geolocation = &geolocationRouting{Continent: place.ContinentCode, Country: place.CountryCode, Subdivision: place.SubdivisionCode}
	}
	if near := set.GeoProximityLocation; near != nil {
		r.Geoproximity = &geoproximityRouting{Region: near.AWSRegion, Bias: near.Bias, LocalZoneGroup: near.LocalZoneGroup}
		if point := near.Coordinates; point != nil {
			r.Geoproximity.Coordinates = []coordinates{{Latitude: point.Latitude, Longitude: point.Longitude}}
		}
	}
	if set.Region != "" {
		r.Latency = &latencyRouting{Region: new(string(set.Region))}
	}
	if set.Weight != nil {
		r.Weighted = &weightedRouting{Weight: set.Weight}
	}
	return r
}

func (r routing) addTo(set *r53types.ResourceRecordSet) {
	set.MultiValueAnswer, set.Weight = nonZero(r.Multivalue), value(r.Weighted).Weight
	set.Failover = r53types.ResourceRecordSetFailover(value(value(r.Failover).Type))
	set.Region = r53types.ResourceRecordSetRegion(value(value(r.Latency).Region))
	if cidr := r.CIDR; cidr != nil {
		set.CidrRoutingConfig = &r53types.CidrRoutingConfig{CollectionId: cidr.CollectionID, LocationName: cidr.LocationName}
	}
	if place := r.Geolocation; place != nil {
		set.GeoLocation = &r53types.GeoLocation{ContinentCode: place.Continent, CountryCode: place.Country, SubdivisionCode: place.Subdivision}
	}
	if near := r.Geoproximity; near != nil {
		set.GeoProximityLocation = &r53types.GeoProximityLocation{AWSRegion: near.Region, Bias: near.Bias, LocalZoneGroup: near.LocalZoneGroup}
		for _, point := range near.Coordinates {
			set.GeoProximityLocation.Coordinates = &r53types.Coordinates{Latitude: point.Latitude, Longitude: point.Longitude}
		}
	}
}
