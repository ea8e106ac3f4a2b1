//go:build !linux && !darwin && !freebsd

package services

import "errors"

func freeSpace(string) (uint64, error) { return 0, errors.ErrUnsupported }
