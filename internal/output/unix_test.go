//go:build unix

package output_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/faultshop/faultshop/internal/output"
)

func TestWhatIsPrivateStaysPrivate(t *testing.T) {
	g, path := NewWithT(t), filepath.Join(t.TempDir(), "out")
	private := HaveField("Mode()", fs.FileMode(0o600))
	defer syscall.Umask(syscall.Umask(0o077))
	g.Expect(output.File(path, []byte("under a strict umask"), false)).To(Succeed())
	g.Expect(os.Stat(path)).To(private)
	syscall.Umask(0o022)
	g.Expect(output.File(path, []byte("over a private file"), true)).To(Succeed())
	g.Expect(os.Stat(path)).To(private)
}

func TestOnlyAnOrdinaryFileIsOverwritten(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	pipe, link := filepath.Join(dir, "pipe"), filepath.Join(dir, "link")
	g.Expect(syscall.Mkfifo(pipe, 0o600)).To(Succeed())
	g.Expect(os.Symlink(pipe, link)).To(Succeed())
	for _, path := range []string{pipe, link, dir} {
		g.Expect(output.File(path, nil, true)).To(MatchError(ContainSubstring("not an ordinary file")))
	}
}
