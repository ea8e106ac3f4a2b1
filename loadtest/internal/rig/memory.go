package rig

import (
	"fmt"
	"os"
	"strings"
)

// Memory is a process's resident memory in MiB: now, the most since it started, and the part of
// the first that is mapped files, such as the program itself.
type Memory struct{ Resident, Peak, Files float64 }

// Memory asks the kernel, and works only on Linux.
func (p *Process) Memory() (Memory, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.child.Process.Pid))
	if err != nil {
		return Memory{}, fmt.Errorf("read the process's memory: %w", err)
	}
	var memory Memory
	for field, into := range map[string]*float64{"VmRSS:": &memory.Resident, "VmHWM:": &memory.Peak, "RssFile:": &memory.Files} {
		_, kibibytes, _ := strings.Cut(string(status), field)
		if _, err := fmt.Sscan(kibibytes, into); err != nil {
			return Memory{}, fmt.Errorf("read the process's %s %w", field, err)
		}
		*into /= 1024
	}
	return memory, nil
}
