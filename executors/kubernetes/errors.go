package kubernetes

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kedge/kedge/executors"
)

const (
	maxMessageRunes = 2000
	// minSecretBytes keeps a flag or a count from being hidden wherever its letters appear.
	minSecretBytes = 4
)

// classify returns an *executors.Error, or nil.
func classify(err error) error {
	if err == nil {
		return nil
	}
	status, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered {
		return executors.AsError(err)
	}
	failure := &executors.Error{Class: classOf(int(status.ErrStatus.Code)), Code: string(status.ErrStatus.Reason), Message: err.Error(), Cause: err}
	if apierrors.IsUnexpectedServerError(status) {
		// Whatever answered is no API server, and its page is not the object's owner's to read.
		failure.Message = fmt.Sprintf("the cluster's address answered with the status %d, and not as an API server does", status.ErrStatus.Code)
	}
	return failure
}

// isAbsent is true of a not-found that is the API server's own, and no proxy's.
func isAbsent(err error) bool {
	return apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err)
}

// secrets are texts that a cluster or a chart might quote back.
type secrets []string

// with adds each text and number inside a value.
func (s secrets) with(value any) secrets {
	switch value := value.(type) {
	case map[string]any:
		for _, member := range value {
			s = s.with(member)
		}
	case []any:
		for _, item := range value {
			s = s.with(item)
		}
	case string, int64, float64:
		text := fmt.Sprint(value)
		decoded, _ := base64.StdEncoding.DecodeString(text)
		if len(text) >= minSecretBytes {
			quoted := fmt.Sprintf("%q", text)
			s = append(s, text, quoted[1:len(quoted)-1], base64.StdEncoding.EncodeToString([]byte(text)))
		}
		if len(decoded) >= minSecretBytes {
			s = append(s, string(decoded))
		}
	}
	return s
}

// hideIn is classify for the error of a call that was given the secrets.
func (s secrets) hideIn(err error) error {
	if err == nil {
		return nil
	}
	failure := *executors.AsError(classify(err))
	var pairs []string
	for _, secret := range slices.SortedFunc(slices.Values(s), func(a, b string) int { return len(b) - len(a) }) {
		pairs = append(pairs, secret, "[redacted]")
	}
	failure.Message, failure.Cause = fmt.Sprintf("%.*s", maxMessageRunes, strings.NewReplacer(pairs...).Replace(failure.Message)), nil
	return &failure
}
