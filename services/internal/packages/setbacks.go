package packages

import (
	"fmt"

	"github.com/kedge/kedge/services/internal/control"
)

// maxMessage keeps a package with a great many faults from making its status too large to store.
const maxMessage = 2000

var (
	unavailable = setback("PackageUnavailable")
	refused     = setback("PackageRefused")
	unmet       = setback("UnmetDependency")
	inUse       = setback("InUse")
)

func setback(reason string) func(format string, args ...any) error {
	return func(format string, args ...any) error {
		return &control.Setback{Reason: reason, Message: fmt.Sprintf("%.*s", maxMessage, fmt.Sprintf(format, args...))}
	}
}
