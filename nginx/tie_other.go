//go:build unix && !linux

package nginx

import (
	"os/exec"
	"syscall"
)

// startTied starts nginx in a process group of its own, so that it ends when
// this process does, however that comes. These systems send a child no signal
// for that, so a shell in the group waits for the end of a pipe from here.
func startTied(cmd *exec.Cmd) error {
	const watch = `exec 3<&0; (read -r _ <&3; kill -KILL 0) 2>&- & exec "$@" 3<&-`
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", watch, "sh"}, cmd.Args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := cmd.StdinPipe(); err != nil { // cmd holds it open until Wait
		return err
	}
	return cmd.Start()
}
