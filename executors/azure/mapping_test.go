package azure

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/redis/armredis/v2"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/storage/armstorage/v2"

	"github.com/kedge/kedge/internal/jsonvalue"
	"github.com/kedge/kedge/schemas"
)

// sample gives every mapped field a value.
func sample(m mapping, fields []schemas.Field) document {
	filled := document{}
	for _, b := range m {
		field := (&schemas.Kind{Fields: fields}).Field(b.name)
		v := map[schemas.Type]any{
			schemas.String: "2024-01-01T00:00:00Z", schemas.Integer: 3, schemas.Number: 0.5, schemas.Boolean: b.absent != true, schemas.StringMap: document{"k": "v"},
		}[field.Type]
		if strings.HasSuffix(b.name, "Base64") {
			v = "a2VkZ2U="
		}
		if field.Type == schemas.Object {
			v = sample(b.members, field.Fields)
		}
		if field.List {
			v = []any{v}
		}
		if !b.option && b.name != "location" {
			filled[b.name] = v
		}
	}
	return filled
}

func withOutputs(m mapping) mapping {
	return each(m, func(b binding) binding {
		if b.output = false; b.members != nil {
			b.members = withOutputs(b.members)
		}
		return b
	})
}

// survives passes every field through the SDK's model, which drops a path that it does not know.
func survives[T, Model any](t *testing.T, later ...string) {
	t.Helper()
	m, body := olderModel(withOutputs(mappingOf[T]()), later...), document{}
	fields := documentOf(sample(m, schemas.FieldsOf[T]()))
	m.write(fields, body)
	model := must(jsonvalue.As[Model](body))
	// This model keeps any setting that it does not know.
	if cache, ok := any(model).(armredis.ResourceInfo); ok {
		cache.Properties.RedisConfiguration.AdditionalProperties = nil
	}
	back := documentOf(m.read(documentOf(model)))
	if !reflect.DeepEqual(fields, back) {
		t.Errorf("%T loses %v", *new(Model), changesBetween(back, fields))
	}
}

// olderModel leaves out the fields that came after the SDK's version of the API.
func olderModel(m mapping, later ...string) mapping {
	m = slices.DeleteFunc(slices.Clone(m), func(b binding) bool { return slices.Contains(later, b.name) })
	for i, b := range m {
		if b.members != nil {
			m[i].members = olderModel(b.members, later...)
		}
	}
	return m
}

func TestEveryMappedPathIsInTheSDKsModel(t *testing.T) {
	survives[resourceGroup, armresources.ResourceGroup](t)
	survives[virtualNetwork, armnetwork.VirtualNetwork](t)
	survives[subnet, armnetwork.Subnet](t)
	survives[account, armstorage.Account](t)
	survives[blobProperties, armstorage.BlobServiceProperties](t)
	survives[shareProperties, armstorage.FileServiceProperties](t)
	survives[queueProperties, armstorage.QueueServiceProperties](t)
	survives[container, armstorage.BlobContainer](t)
	survives[redis, armredis.ResourceInfo](t, "accessKeysAuthenticationEnabled", "activeDirectoryAuthenticationEnabled", "notifyKeyspaceEvents")
	survives[cluster, armcontainerservice.ManagedCluster](t)
	survives[defaultPool, armcontainerservice.AgentPool](t)
	survives[nodePool, armcontainerservice.AgentPool](t)
}
