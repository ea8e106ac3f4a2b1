//go:build !linux

package rig

import "syscall"

// tiedToParent leaves the child in this process's group, which is all that other systems offer.
func tiedToParent() *syscall.SysProcAttr { return nil }
