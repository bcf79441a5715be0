package rulestore

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
)

// A Cache keeps a node's last good version across a restart.
type Cache interface {
	// Load returns ErrNotFound if nothing has been saved.
	Load() (Version, error)
	Save(Version) error
}

// MemoryCache stands for the disk of a simulated node. The zero value is empty.
type MemoryCache struct{ saved atomic.Pointer[Version] }

// Load implements [Cache].
func (c *MemoryCache) Load() (Version, error) {
	if v := c.saved.Load(); v != nil {
		return *v, nil
	}
	return Version{}, ErrNotFound
}

// Save implements [Cache].
func (c *MemoryCache) Save(v Version) error {
	c.saved.Store(&v)
	return nil
}

// FileCache is a cache in the file of that path.
type FileCache string

// Load implements [Cache].
func (c FileCache) Load() (Version, error) {
	value, err := os.ReadFile(string(c))
	if errors.Is(err, fs.ErrNotExist) {
		return Version{}, ErrNotFound
	}
	if err != nil {
		return Version{}, err
	}
	v, err := decode(value)
	if err != nil {
		return Version{}, fmt.Errorf("%s: %w", c, err)
	}
	return v, nil
}

// Save implements [Cache]. It renames a finished file into place, so a crash
// leaves the old version or the new one, never a part.
func (c FileCache) Save(v Version) error {
	value, err := encode(v)
	if err != nil {
		return err
	}
	dir := filepath.Dir(string(c))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, ".rules-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(value)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), string(c))
}
