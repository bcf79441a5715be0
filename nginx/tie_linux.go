package nginx

import (
	"os/exec"
	"syscall"
)

// startTied starts nginx in a process group of its own, so that it ends when
// this process does, however that comes. The signal is SIGTERM because a master
// must live long enough to stop its workers.
func startTied(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
	return cmd.Start()
}
