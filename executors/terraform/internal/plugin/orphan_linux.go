package plugin

import "syscall"

// attributes have a provider die with kedge, and keep a terminal's interrupt from reaching it first.
func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}
