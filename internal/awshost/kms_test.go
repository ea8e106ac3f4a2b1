package awshost

import (
	"fmt"
	"strings"
	"testing"
)

func TestAWrappedKeyThatAnEditorSavedIsNotTakenForAPlainOne(t *testing.T) {
	const wrapped = "kedge-aws-kms-1 arn:aws:kms:us-east-1:123456789012:key/1 AAAA\r\n"
	for _, saved := range []string{"\ufeff" + wrapped, "\xff\xfe" + strings.Join(strings.Split(wrapped, ""), "\x00") + "\x00", "# The key\n" + wrapped} {
		if _, err := UnwrapKey(t.Context(), []byte(saved)); !strings.Contains(fmt.Sprint(err), "byte order mark") {
			t.Errorf("%q was met with %v", saved, err)
		}
	}
}
