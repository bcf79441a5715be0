// Package output writes the files that commands produce: whole or not at all,
// and never over a file that is already there unless told to.
package output

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// The modes of what is created, before the user's umask.
const (
	fileMode fs.FileMode = 0o644
	dirMode  fs.FileMode = 0o755
)

// CheckFree returns an error if there is something at path. Commands call it
// before long work, so that they fail at once.
func CheckFree(path string) error {
	if _, err := os.Lstat(path); err == nil {
		return taken(path)
	}
	return nil
}

func taken(path string) error {
	return fmt.Errorf("%s: %w, and was left as it is", path, fs.ErrExist)
}

// File writes data to a new file, or over an old one if overwrite is set.
func File(path string, data []byte, overwrite bool) error {
	return Stream(path, overwrite, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Stream is File for what write produces. It writes beside path, and moves the
// result into place only when it is complete.
func Stream(path string, overwrite bool, write func(io.Writer) error) error {
	mode, move := fileMode, moveToFree
	switch old, err := os.Lstat(path); {
	case err != nil:
	case !overwrite:
		return taken(path)
	case !old.Mode().IsRegular():
		// Moving a file there would not write to a device or a link, but destroy it.
		return fmt.Errorf("%s is not an ordinary file, and was left as it is", path)
	default:
		mode = old.Mode().Perm()
	}
	if overwrite {
		move = os.Rename
	}
	draft := hiddenIn(filepath.Dir(path))
	defer os.Remove(draft)
	err := create(draft, mode, write)
	if err == nil {
		err = move(draft, path)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, cause(err))
	}
	return nil
}

// MakeDir makes a folder if there is none, and fails if files cannot be written to it.
func MakeDir(dir string) error {
	probe := hiddenIn(dir)
	if err := os.MkdirAll(probe, dirMode); err != nil {
		return fmt.Errorf("cannot write to %s: %w", dir, cause(err))
	}
	return os.Remove(probe)
}

func hiddenIn(dir string) string { return filepath.Join(dir, ".faultshop-"+rand.Text()) }

func create(path string, mode fs.FileMode, write func(io.Writer) error) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(f)
	return cmp.Or(write(buffered), buffered.Flush(), f.Close())
}

// moveToFree moves a file or a folder, unless something is in its place.
func moveToFree(from, to string) error {
	if info, err := os.Lstat(from); err != nil {
		return err
	} else if info.IsDir() {
		return os.Rename(from, to) // which never puts a folder over anything
	}
	// Of two commands that both found the name free, only one can create it.
	claim, err := os.OpenFile(to, os.O_CREATE|os.O_EXCL, fileMode)
	if err != nil {
		return err
	}
	if err = cmp.Or(claim.Close(), os.Rename(from, to)); err != nil {
		_ = os.Remove(to)
	}
	return err
}

// cause leaves out the path that an error names, which is a hidden one.
func cause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
