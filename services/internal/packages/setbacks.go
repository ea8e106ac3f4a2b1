package packages

import (
	"errors"
	"fmt"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/intake/gate"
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

// isRefusal tells what the gate holds against a write from a fault of the store.
func isRefusal(err error) bool {
	_, invalid := errors.AsType[model.Problems](err)
	_, barred := errors.AsType[gate.Refusal](err)
	return invalid || barred || errors.Is(err, store.ErrTooLarge)
}
