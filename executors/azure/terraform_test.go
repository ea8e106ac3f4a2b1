package azure

import (
	"testing"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/upbound"
)

func TestTheTerraformProviderIsToldToPurgeNothing(t *testing.T) {
	launch, err := new(client).launchTerraform(principal{})
	if err != nil {
		t.Fatal(err)
	}
	// These are true by default in azurerm 4.74.
	for block, settings := range map[string][]string{
		"api_management": {"delete"}, "app_configuration": {"delete"}, "cognitive_account": {"delete"},
		"key_vault": {"delete", "deleted_certificates", "deleted_keys", "deleted_secrets", "deleted_hardware_security_modules", "deleted_hardware_security_module_keys"},
	} {
		given, _ := launch.Settings["features"].(executors.Fields)[upbound.FieldName(block)].(executors.Fields)
		for _, setting := range settings {
			if name := upbound.FieldName("purge_soft_" + setting + "_on_destroy"); given[name] != false {
				t.Errorf("%s: %s is %v", block, name, given[name])
			}
		}
	}
}
