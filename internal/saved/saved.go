// Package saved keeps runs in a folder, and reads them back:
//
//	scenario.yaml             the scenario as it was written
//	history/01-base.history   one for each variant
//	logs/01-base/             the nodes' logs, on a real runtime
//	report.html
//
// Everything is written out of sight, and moved into place only when all of it
// is there. Nothing that was already in the folder is touched.
package saved

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/faultshop/faultshop/internal/check"
	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/output"
	"github.com/faultshop/faultshop/internal/report"
)

// What a saved run consists of.
const (
	ScenarioFile = "scenario.yaml"
	ReportFile   = "report.html"
	historyDir   = "history"
	logsDir      = "logs"
	extension    = ".history"
)

// historyDir comes first. A folder cannot be renamed over another, so of two
// commands that save to one place, the second fails before it has moved anything.
var entries = []string{historyDir, logsDir, ScenarioFile, ReportFile}

// A Folder is a run that is being saved. Call Discard when done with it, whether or not Commit was.
type Folder struct {
	dir, staging string
	made         bool // dir was not there before
	columns      []report.Column
}

// Create prepares to save a run of a scenario file. It fails now if Commit would later.
func Create(dir string, scenarioText []byte) (*Folder, error) {
	f := &Folder{dir: dir, made: output.CheckFree(dir) == nil}
	err := f.checkFree()
	if err != nil {
		return nil, err
	}
	if err = os.MkdirAll(dir, 0o755); err == nil {
		f.staging, err = os.MkdirTemp(dir, ".faultshop-")
	}
	if err == nil {
		err = os.Mkdir(filepath.Join(f.staging, historyDir), 0o755)
	}
	if err == nil {
		err = output.File(filepath.Join(f.staging, ScenarioFile), scenarioText, false)
	}
	if err != nil {
		f.Discard()
	}
	return f, f.wrap(err)
}

func (f *Folder) checkFree() error {
	for _, name := range entries {
		if err := output.CheckFree(filepath.Join(f.dir, name)); err != nil {
			return fmt.Errorf("%w; save to another folder", err)
		}
	}
	return nil
}

// name is numbered, to keep the order, and to tell apart variants that differ only in case.
func (f *Folder) name(variant string) string {
	return fmt.Sprintf("%02d-%s", len(f.columns)+1, variant)
}

// Logs returns a folder for the logs of the variant that will be added next.
func (f *Folder) Logs(variant string) (string, error) {
	path := filepath.Join(f.staging, logsDir, f.name(variant))
	return path, f.wrap(os.MkdirAll(path, 0o755))
}

// Add saves one variant's run, and keeps no reference to it.
func (f *Folder) Add(run check.Run) error {
	name := f.name(run.Scenario.Variant)
	// These fail unless the folders are empty, as they are after a run on sim.
	_ = os.Remove(filepath.Join(f.staging, logsDir, name))
	_ = os.Remove(filepath.Join(f.staging, logsDir))
	f.columns = append(f.columns, report.Of(run))
	return f.wrap(output.Stream(filepath.Join(f.staging, historyDir, name+extension), false, func(w io.Writer) error { return Encode(w, run.History) }))
}

// Commit writes the report and puts everything in place, or else nothing.
func (f *Folder) Commit() error {
	if err := output.Stream(filepath.Join(f.staging, ReportFile), false, func(w io.Writer) error { return report.Write(w, f.columns) }); err != nil {
		return f.wrap(err)
	}
	if err := f.checkFree(); err != nil {
		return err
	}
	var moved []string
	for _, name := range entries {
		switch err := os.Rename(filepath.Join(f.staging, name), filepath.Join(f.dir, name)); {
		case err == nil:
			moved = append(moved, name)
		case name != logsDir || !errors.Is(err, fs.ErrNotExist):
			for _, ours := range moved {
				_ = os.RemoveAll(filepath.Join(f.dir, ours))
			}
			return f.wrap(err)
		}
	}
	return nil
}

// Discard removes whatever has not been committed.
func (f *Folder) Discard() {
	_ = os.RemoveAll(f.staging)
	if f.made {
		_ = os.Remove(f.dir) // only if it is empty
	}
}

// wrap names the folder that the user chose, and not the hidden one.
func (f *Folder) wrap(err error) error {
	if err == nil {
		return nil
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return fmt.Errorf("cannot save the run in %s: %w", f.dir, err)
}

// Histories reads the histories in a saved run's folder, one at a time. The
// path can also be that of a single history.
func Histories(path string) iter.Seq2[*history.History, error] {
	return func(yield func(*history.History, error) bool) {
		files, err := historyFiles(path)
		if err != nil {
			yield(nil, err)
		}
		for _, file := range files {
			if !yield(read(file)) {
				return
			}
		}
	}
}

func historyFiles(path string) (files []string, err error) {
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return []string{path}, nil
	}
	found, err := os.ReadDir(filepath.Join(path, historyDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range found {
		if name := entry.Name(); strings.HasSuffix(name, extension) && !strings.HasPrefix(name, ".") {
			files = append(files, filepath.Join(path, historyDir, name))
		}
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s holds no saved run; `faultshop run NAME --out DIR` saves one", path)
	}
	return files, nil
}

func read(path string) (*history.History, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	h, err := Decode(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return h, nil
}
