package providertest

import (
	"os/exec"
	"regexp"
	"testing"
)

func TestAnOutsideProviderLinksNoCloudsSDK(t *testing.T) {
	linked, err := exec.Command("go", "list", "-deps", ".").CombinedOutput()
	if err != nil || !regexp.MustCompile(`(?m)/kedge/services$`).Match(linked) {
		t.Fatalf("go list: %v: %s", err, linked)
	}
	sdks := regexp.MustCompile(`(?m)^(github.com/(aws|Azure/azure-sdk-for-go)|cloud.google.com|google.golang.org/api|helm.sh)/.*`)
	if found := sdks.FindAll(linked, 3); found != nil {
		t.Errorf("the suite and the services bring in %s", found)
	}
}
