package main

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/miekg/dns"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/schemas"
)

// record is all the records of one name and type. Its id is NAME/TYPE.
type record struct {
	// Name is relative to the zone, whose own is "@".
	Name *string `json:"name,omitzero" kedge:"required,immutable,foldcase"`
	Type *string `json:"type,omitzero" kedge:"required,immutable" enum:"A,AAAA,CAA,CNAME,MX,PTR,SRV,TXT"`
	TTL  *int64  `json:"ttl,omitzero" kedge:"required"`
	// Values are written as in a zone file, with every name in full.
	Values []string `json:"values,omitzero" kedge:"required"`
	FQDN   *string  `json:"fqdn,omitzero" kedge:"output"`
}

type (
	resource    = executors.Resource[record]
	observation = executors.Observation[record]
)

func recordKind() executors.Kind {
	return executors.Define(executors.Definition[*zone, record]{
		Schema: schemas.Kind{
			Group: group, Kind: "Record", Plural: "records", Versions: []string{"v1alpha1"},
			Cloud: service, Resource: "dns/Record", Config: configKind.GroupKind(),
		},
		Global:    true,
		Calls:     []string{"dns:Check", "dns:Query", "dns:Transfer", "dns:Update"},
		SweepCost: "1 transfer for each zone",
		// A primary answers an update only once it serves it.
		Consistency: time.Second,

		ID:   func(r resource) string { return recordID(value(r.Want.Name), value(r.Want.Type)) },
		Read: readRecord, List: listRecords, Create: createRecord, Update: updateRecord, Delete: deleteRecord,
		Normalize: func(want, have *record) { want.Values = respelled(value(have.Type), want.Values) },
	})
}

func recordID(name, rrtype string) string { return strings.ToLower(name) + "/" + rrtype }

func readRecord(ctx context.Context, z *zone, r resource) (*observation, error) {
	header, err := headerOf(z.name, r.ID)
	if err != nil {
		return nil, err
	}
	if exists, err := z.has(ctx, []dns.RR{&header}); !exists {
		return nil, err
	}
	answers, err := z.query(ctx, header.Name, header.Rrtype)
	if err != nil {
		return nil, err
	}
	for _, found := range observe(z.name, answers) {
		if strings.EqualFold(found.ID, r.ID) {
			return &found, nil
		}
	}
	return nil, &executors.Error{Class: executors.Busy, Message: "the records changed while they were being read"}
}

func listRecords(ctx context.Context, z *zone, _ []resource) ([]observation, error) {
	records, err := z.transfer(ctx)
	return observe(z.name, records), err
}

func createRecord(ctx context.Context, z *zone, r resource) (string, error) {
	set, err := parseSet(z.name, r.ID, value(r.Want.TTL), r.Want.Values)
	if err != nil {
		return "", err
	}
	return r.ID, z.update(ctx, func(m *dns.Msg) {
		// Without this, the records would join any that someone else has made since the read.
		m.RRsetNotUsed(set[:1])
		// A server answers that all is well to a CNAME beside other records, and then ignores the update.
		if header := set[0].Header(); header.Rrtype == dns.TypeCNAME {
			m.NameNotUsed(set[:1])
		} else {
			m.RRsetNotUsed([]dns.RR{&dns.RR_Header{Name: header.Name, Rrtype: dns.TypeCNAME}})
		}
		m.Insert(set)
	})
}

func updateRecord(ctx context.Context, z *zone, r resource, have record, _ []string) error {
	values := r.Want.Values
	if values == nil {
		values = have.Values
	}
	set, err := parseSet(z.name, r.ID, value(cmp.Or(r.Want.TTL, have.TTL)), values)
	if err != nil {
		return err
	}
	return z.update(ctx, func(m *dns.Msg) {
		m.RemoveRRset(set[:1])
		m.Insert(set)
	})
}

func deleteRecord(ctx context.Context, z *zone, r resource, _ record) error {
	header, err := headerOf(z.name, r.ID)
	if err != nil {
		return err
	}
	return z.update(ctx, func(m *dns.Msg) { m.RemoveRRset([]dns.RR{&header}) })
}

func value[T any](pointer *T) (v T) {
	if pointer != nil {
		v = *pointer
	}
	return v
}
