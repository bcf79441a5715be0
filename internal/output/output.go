// Package output writes the files that commands produce: whole or not at all,
// and never over a file that is already there unless told to.
package output

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// CheckFree returns an error if there is something at path. Commands call it
// before long work, so that they fail at once.
func CheckFree(path string) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s: %w, and was left as it is", path, fs.ErrExist)
	}
	return nil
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
	if !overwrite {
		// Holding the name keeps two commands from both thinking that it is free.
		claim, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o644)
		if err != nil {
			return cmp.Or(CheckFree(path), err)
		}
		claim.Close()
	}
	err := replace(path, write)
	if err == nil {
		return nil
	}
	if !overwrite {
		os.Remove(path)
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err // its path is the temporary one
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

func replace(path string, write func(io.Writer) error) error {
	f, err := os.CreateTemp(filepath.Dir(path), ".faultshop-*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	buffered := bufio.NewWriter(f)
	if err := cmp.Or(write(buffered), buffered.Flush(), f.Chmod(0o644), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}
