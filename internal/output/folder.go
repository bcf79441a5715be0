package output

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// A Folder is some files and subfolders that appear in a directory together, or
// not at all. They are written out of sight until Commit. Nothing that was
// already in the directory is touched.
type Folder struct {
	what, dir, staging string
	entries            []string
	// made are the directories that were not there before, the innermost first.
	made []string
}

// NewFolder prepares to save something, such as "the run", as some entries of
// dir. It fails now if one is taken or dir cannot be written. Call Discard when
// done with it, whether or not Commit was.
func NewFolder(what, dir string, entries ...string) (*Folder, error) {
	f := &Folder{what: what, dir: dir, staging: hiddenIn(dir), entries: entries}
	if err := f.checkFree(); err != nil {
		return nil, err
	}
	for d := filepath.Clean(dir); CheckFree(d) == nil && d != filepath.Dir(d); d = filepath.Dir(d) {
		f.made = append(f.made, d)
	}
	if err := os.MkdirAll(f.staging, dirMode); err != nil {
		f.Discard()
		return nil, f.wrap(err)
	}
	return f, nil
}

func (f *Folder) checkFree() error {
	for _, name := range f.entries {
		if err := CheckFree(filepath.Join(f.dir, name)); err != nil {
			return fmt.Errorf("%w; save to another folder", err)
		}
	}
	return nil
}

// Dir makes a subfolder, and returns where it is until Commit.
func (f *Folder) Dir(name string) (string, error) {
	// If someone has removed what was written so far, the rest must not pass for all of it.
	if _, err := os.Stat(f.staging); err != nil {
		return "", f.wrap(err)
	}
	path := filepath.Join(f.staging, name)
	return path, f.wrap(os.MkdirAll(path, dirMode))
}

// Write adds a file, which is an entry or is inside one.
func (f *Folder) Write(name string, write func(io.Writer) error) error {
	if _, err := f.Dir(filepath.Dir(name)); err != nil {
		return err
	}
	return f.wrap(create(filepath.Join(f.staging, name), fileMode, write))
}

// Commit puts in place every entry that was written, or else none.
func (f *Folder) Commit() error {
	if err := f.checkFree(); err != nil {
		return err
	}
	var moved []string
	for _, name := range f.entries {
		from, to := filepath.Join(f.staging, name), filepath.Join(f.dir, name)
		if _, err := os.Lstat(from); os.IsNotExist(err) {
			continue
		}
		if err := moveToFree(from, to); err != nil {
			for _, ours := range moved {
				_ = os.RemoveAll(ours)
			}
			return f.wrap(err)
		}
		moved = append(moved, to)
	}
	return nil
}

// Discard removes whatever has not been committed.
func (f *Folder) Discard() {
	_ = os.RemoveAll(f.staging)
	for _, dir := range f.made {
		_ = os.Remove(dir) // only if it is empty
	}
}

func (f *Folder) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot save %s in %s: %w", f.what, f.dir, cause(err))
}
