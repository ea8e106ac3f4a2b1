package rig

import "syscall"

// tiedToParent ends a child even if this process is killed. The child has its own group so that
// Ctrl-C reaches only this process, and is not taken for a crash.
func tiedToParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
