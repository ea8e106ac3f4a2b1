//go:build !linux

package plugin

import "syscall"

func attributes() *syscall.SysProcAttr { return nil }
