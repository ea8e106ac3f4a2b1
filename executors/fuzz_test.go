package executors_test

import (
	"encoding/json"
	"testing"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/executors/aws"
	"github.com/kedge/kedge/executors/azure"
	"github.com/kedge/kedge/executors/gcp"
)

func FuzzAuditEvents(f *testing.F) {
	for _, seed := range []string{
		`{"detail": {"eventSource": "ec2.amazonaws.com", "eventName": "CreateTags", "eventTime": "2030-01-01T00:00:00Z", "requestParameters": {"resourcesSet": {"items": [{"resourceId": "vpc-1"}]}}}}`,
		`{"Message": "{\"Records\": [{\"eventSource\": \"route53.amazonaws.com\", \"eventName\": \"ChangeResourceRecordSets\", \"requestParameters\": {\"hostedZoneId\": \"Z1\", \"changeBatch\": {\"changes\": [{\"resourceRecordSet\": {\"name\": \"\\\\052.a.\", \"type\": \"A\"}}]}}}]}"}`,
		`{"eventSource": "sqs.amazonaws.com", "eventName": "SetQueueAttributes", "requestParameters": {"queueUrl": "https://q/1/a"}}`,
		`{"insertId": "1", "logName": "projects/p/logs/a", "protoPayload": {"serviceName": "compute.googleapis.com", "methodName": "v1.compute.subnetworks.patch", "resourceName": "projects/p/regions/r/subnetworks/s"}}`,
		`{"protoPayload": {"serviceName": "container.googleapis.com", "methodName": "a.SetNodePoolSize", "resourceName": "projects/p/zones/z/clusters/c/nodePools/n"}, "operation": {"id": "1", "last": true}}`,
		`[{"eventType": "Microsoft.Resources.ResourceWriteSuccess", "subject": "/subscriptions/s/resourceGroups/g/providers/Microsoft.Network/virtualNetworks/n/subnets/a", "data": {"operationName": "a/write", "claims": {"upn": "u"}}}]`,
	} {
		f.Add([]byte(seed))
	}
	providers := []executors.Provider{aws.Provider(), gcp.Provider(), azure.Provider()}
	f.Fuzz(func(t *testing.T, message []byte) {
		for _, provider := range providers {
			events, _ := provider.DecodeEvents(message)
			for _, event := range events {
				// An event that cannot be passed on would stay at the head of its queue.
				if _, err := json.Marshal(event); err != nil || event.Read != (event.Reason == "") || event.Read && len(event.Resources) == 0 {
					t.Errorf("%s gave %+v (%v)", provider.Name, event, err)
				}
			}
		}
	})
}
