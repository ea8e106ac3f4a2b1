package aws

// setIfGiven applies an optional parameter.
func setIfGiven[T any](field, given *T) {
	if given != nil {
		*field = *given
	}
}

// valueOr reads an optional parameter that has a default.
func valueOr[T any](given *T, fallback T) T {
	setIfGiven(&fallback, given)
	return fallback
}
