package aws

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	rdstypes "github.com/aws/aws-sdk-go-v2/service/rds/types"
	"github.com/google/go-cmp/cmp"

	"github.com/kedge/kedge/executors"
)

const (
	ourResourceID = "db-AAAAAAAAAAAAAAAAAAAAAAAAAA"
	ourBirth      = "2030-01-01T00:00:00Z"
	otherBirth    = "2031-01-01T00:00:00Z"
)

type stubInstance struct{ identifier, resourceID, created, owner string }

func describing(instances []stubInstance) func(*http.Request, url.Values) reply {
	return func(_ *http.Request, form url.Values) reply {
		var listed string
		for _, db := range instances {
			if db.identifier == form.Get("DBInstanceIdentifier") || db.resourceID == form.Get("Filters.Filter.1.Values.Value.1") {
				listed += fmt.Sprintf("<DBInstance><DBInstanceIdentifier>%s</DBInstanceIdentifier><DbiResourceId>%s</DbiResourceId>"+
					"<InstanceCreateTime>%s</InstanceCreateTime><TagList><Tag><Key>%s</Key><Value>%s</Value></Tag></TagList></DBInstance>",
					db.identifier, db.resourceID, db.created, executors.OwnerTag, db.owner)
			}
		}
		if listed == "" && form.Has("DBInstanceIdentifier") {
			return queryError(http.StatusNotFound, instanceNotFound, "")
		}
		return queryResult("DescribeDBInstances", "<DBInstances>"+listed+"</DBInstances>")
	}
}

func TestReadInstanceKeepsToItsOwnDatabase(t *testing.T) {
	s := newStub(t, secretSpec)
	client := s.client(t)
	last := &instance{ResourceID: new(ourResourceID), CreateTime: new(ourBirth)}
	renamed, stranger := stubInstance{"moved", ourResourceID, ourBirth, ""}, stubInstance{"orders", "db-OTHER", otherBirth, ""}
	lookalike := stubInstance{"other", ourResourceID, otherBirth, "them"}
	for name, c := range map[string]struct {
		id        string
		last      *instance
		instances []stubInstance
		want      string
	}{
		"renamed":                         {"orders", last, []stubInstance{lookalike, renamed}, "moved"},
		"renamed, and known by its tag":   {"orders", last, []stubInstance{{"moved", ourResourceID, otherBirth, "us"}}, "moved"},
		"renamed, and its name taken":     {"orders", last, []stubInstance{stranger, renamed}, "moved"},
		"gone, and its name taken":        {"orders", last, []stubInstance{stranger}, ""},
		"gone, and its resource id twice": {"orders", last, []stubInstance{lookalike}, ""},
		"made again by us":                {"orders", last, []stubInstance{{"orders", "db-OTHER", otherBirth, "us"}}, "orders"},
		"adopted by identifier":           {"Orders", nil, []stubInstance{stranger}, "orders"},
		"adopted by resource id":          {ourResourceID, nil, []stubInstance{renamed}, "moved"},
		"adopted by an ambiguous id":      {ourResourceID, nil, []stubInstance{renamed, lookalike}, "error"},
	} {
		s.answer = describing(c.instances)
		found, err := readInstance(t.Context(), client, executors.Resource[instance]{ID: c.id, Owner: "us", Last: c.last})
		got := value(found).ID
		if err != nil {
			got = "error"
		}
		if got != c.want {
			t.Errorf("%s: read %q (%v), want %q", name, got, err, c.want)
		}
	}
}

func TestAResourceIDIsNeverCreated(t *testing.T) {
	r := executors.Resource[instance]{ID: ourResourceID, Want: instance{Engine: new("postgres")}}
	if _, err := createInstance(t.Context(), nil, r); err == nil || executors.AsError(err).Class != executors.Invalid {
		t.Errorf("error = %v", err)
	}
}

func TestInstanceWrites(t *testing.T) {
	s := newStub(t, secretSpec)
	var sent url.Values
	s.answer = func(_ *http.Request, form url.Values) reply {
		sent = form
		return queryResult(form.Get("Action"), "")
	}
	client, kind := s.client(t), kindNamed("Instance")
	have := fieldsFrom(t, "identifier: orders, allocatedStorage: 50, resourceId: db-1, enabledCloudwatchLogsExports: [audit]")
	snapshot := finalSnapshotName(instance{Identifier: new("orders"), ResourceID: new("db-1")})
	for _, c := range []struct{ want, changed, sent string }{
		{"instanceClass: a, multiAz: true", "instanceClass", "ApplyImmediately=true&DBInstanceClass=a"},
		{"instanceClass: a, applyImmediately: false", "instanceClass", "ApplyImmediately=false&DBInstanceClass=a"},
		{"", "passwordSecretRef", "ApplyImmediately=true&MasterUserPassword=hunter2"},
		{"allocatedStorage: 20, storageType: io2, iops: 1000", "iops", "AllocatedStorage=50&ApplyImmediately=true&Iops=1000&StorageType=io2"},
		{"allocatedStorage: 20, publiclyAccessible: false", "allocatedStorage publiclyAccessible", "ApplyImmediately=true&PubliclyAccessible=false"},
		{"maxAllocatedStorage: 0", "maxAllocatedStorage", "ApplyImmediately=true&MaxAllocatedStorage=50"},
		{
			"enabledCloudwatchLogsExports: []", "enabledCloudwatchLogsExports",
			"ApplyImmediately=true&CloudwatchLogsExportConfiguration.DisableLogTypes.member.1=audit",
		},
		// With nothing changed, the call is Delete.
		{"deletionProtection: true", "", "FinalDBSnapshotIdentifier=" + snapshot + "&SkipFinalSnapshot=false"},
		{"skipFinalSnapshot: true, finalSnapshotIdentifier: x", "", "SkipFinalSnapshot=true"},
	} {
		r := erasedResource{ID: "orders", Want: fieldsFrom(t, c.want), Password: "hunter2"}
		var err error
		if c.changed == "" {
			err = kind.Delete(t.Context(), client, r, have)
		} else {
			err = kind.Update(t.Context(), client, r, have, strings.Fields(c.changed))
		}
		for _, routine := range []string{"Action", "Version", "DBInstanceIdentifier"} {
			sent.Del(routine)
		}
		if err != nil || sent.Encode() != c.sent {
			t.Errorf("%+v: sent %s, %v", c, sent.Encode(), err)
		}
	}
}

func TestFinalSnapshotsOfTwoLivesDiffer(t *testing.T) {
	identifier := new(strings.Repeat("a", 63))
	earlier := finalSnapshotName(instance{Identifier: identifier, CreateTime: new(ourBirth)})
	later := finalSnapshotName(instance{Identifier: identifier, CreateTime: new(otherBirth)})
	if earlier == later || instanceNames.fit(later) != later {
		t.Errorf("got %s and %s", earlier, later)
	}
}

func TestPendingChangesShowAsMade(t *testing.T) {
	state := observeInstance("eu-west-1", rdstypes.DBInstance{
		DBInstanceClass: new("small"), EngineVersion: new("15.3"), EnabledCloudwatchLogsExports: []string{"slow", "audit"},
		PendingModifiedValues: &rdstypes.PendingModifiedValues{
			DBInstanceClass: new("large"), EngineVersion: new("15.4"),
			PendingCloudwatchLogsExports: &rdstypes.PendingCloudwatchLogsExports{LogTypesToEnable: []string{"error"}, LogTypesToDisable: []string{"slow"}},
		},
	}).State
	got := append([]string{*state.InstanceClass, *state.EngineVersion, *state.EngineVersionActual}, state.LogExports...)
	if diff := cmp.Diff([]string{"large", "15.4", "15.3", "audit", "error"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestWhenAPasswordIsGenerated(t *testing.T) {
	for spec, want := range map[string]bool{
		"":                                     true,
		"passwordSecretRef: {name: a, key: b}": false,
		"passwordSecretRef: {name: a, key: b}, autoGeneratePassword: true": true,
		"manageMasterUserPassword: true":                                   false,
		"snapshotIdentifier: s":                                            false,
	} {
		if got := kindNamed("Instance").Password.Generate(fieldsFrom(t, spec)); got != want {
			t.Errorf("%s: got %t", spec, got)
		}
	}
}
