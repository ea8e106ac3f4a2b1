package aws

import (
	"errors"
	"fmt"
	"net/http"
)

// apiError is a refusal as AWS words it.
type apiError struct {
	status        int
	code, message string
}

func (e *apiError) Error() string { return e.code + ": " + e.message }

func (e *apiError) fault() string {
	if e.status >= http.StatusInternalServerError {
		return "Receiver"
	}
	return "Sender"
}

func failWith(status int, code, format string, args ...any) error {
	return &apiError{status, code, fmt.Sprintf(format, args...)}
}

func refuse(code, format string, args ...any) error {
	return failWith(http.StatusBadRequest, code, format, args...)
}

func notFound(code, format string, args ...any) error {
	return failWith(http.StatusNotFound, code, format, args...)
}

func conflict(code, format string, args ...any) error {
	return failWith(http.StatusConflict, code, format, args...)
}

func badValue(format string, args ...any) error {
	return refuse("InvalidParameterValue", format, args...)
}

func badCombination(format string, args ...any) error {
	return refuse("InvalidParameterCombination", format, args...)
}

func missing(parameter string) error {
	return refuse("MissingParameter", "The request must contain the parameter %s", parameter)
}

func asAPIError(err error) *apiError {
	if err == nil {
		return nil
	}
	if failure, ok := errors.AsType[*apiError](err); ok {
		return failure
	}
	return &apiError{http.StatusInternalServerError, "InternalFailure", err.Error()}
}
