package output_test

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/faultshop/faultshop/internal/output"
)

func TestAFileIsOverwrittenOnlyWhenAsked(t *testing.T) {
	g, path := NewWithT(t), filepath.Join(t.TempDir(), "out")
	g.Expect(output.File(path, []byte("first"), false)).To(Succeed())
	g.Expect(output.File(path, []byte("second"), false)).To(MatchError(fs.ErrExist))
	g.Expect(os.ReadFile(path)).To(BeEquivalentTo("first"))
	g.Expect(output.File(path, []byte("third"), true)).To(Succeed())
	g.Expect(os.ReadFile(path)).To(BeEquivalentTo("third"))
}

func fillDisk(w io.Writer) error {
	_, _ = w.Write(make([]byte, 1<<16))
	return syscall.ENOSPC
}

func TestAFailedWriteLeavesNothingNewAndLosesNothingOld(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	g.Expect(output.File(filepath.Join(dir, "old"), []byte("kept"), false)).To(Succeed())
	g.Expect(output.Stream(filepath.Join(dir, "old"), true, fillDisk)).To(MatchError(syscall.ENOSPC))
	g.Expect(output.Stream(filepath.Join(dir, "new"), false, fillDisk)).To(MatchError(ContainSubstring("cannot write")))
	g.Expect(os.ReadDir(dir)).To(HaveLen(1))
	g.Expect(os.ReadFile(filepath.Join(dir, "old"))).To(BeEquivalentTo("kept"))
}

func TestAFolderThatFailsLeavesNothing(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	folder, err := output.NewFolder("the test", filepath.Join(dir, "new", "deeper"), "first", "second")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(folder.Write("first", func(io.Writer) error { return nil })).To(Succeed())
	g.Expect(folder.Write("second", fillDisk)).To(And(MatchError(syscall.ENOSPC), MatchError(HavePrefix("cannot save the test in "+dir))))
	folder.Discard()
	g.Expect(os.ReadDir(dir)).To(BeEmpty())
}
