package explore

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/faultshop/faultshop/internal/output"
	"github.com/faultshop/faultshop/internal/terminal"
)

// Save writes the scenario of each finding, and of each run that gave no
// verdict, to a folder, and notes the files' names in the report.
func (r *Report) Save(dir string) (err error) {
	for i, f := range r.Findings {
		if r.Findings[i].File, err = save(dir, f.Scenario.Name, f.Scenario.YAML()); err != nil {
			return err
		}
	}
	for i, u := range r.Unjudged {
		if r.Unjudged[i].File, err = save(dir, fmt.Sprintf("unjudged-seed-%d", u.Seed), u.Scenario.YAML()); err != nil {
			return err
		}
	}
	return nil
}

// save takes the first name that is free, or that already holds the same text.
func save(dir, name string, text []byte) (string, error) {
	path := filepath.Join(dir, name+".yaml")
	for n := 2; ; n++ {
		if err := output.File(path, text, false); err == nil {
			return path, nil
		} else if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
		if old, _ := os.ReadFile(path); bytes.Equal(old, text) {
			return path, nil
		}
		path = filepath.Join(dir, fmt.Sprintf("%s-%d.yaml", name, n))
	}
}

// Print shows the report to a person.
func (r Report) Print(p terminal.Printer) {
	p.Linef("%s  %s", p.Paint(terminal.Bold, terminal.Plain(r.Scenario)+" / "+r.Variant), p.Paint(terminal.Faint, fmt.Sprintf("seed %d", r.Seed)))
	p.Linef("Time to recover is %s.\n", r.Recovery)
	var rows [][]string
	for _, promise := range Promises {
		row := []string{p.Paint(terminal.Good, "✓"), string(promise), promise.Text(), fmt.Sprintf("held in %d runs", r.Checked[promise])}
		if i := slices.IndexFunc(r.Findings, func(f Finding) bool { return f.Promise == promise }); i >= 0 {
			row[0], row[3] = p.Paint(terminal.Bad, "✗"), fmt.Sprintf("broken in run %d", r.Findings[i].Run)
		}
		if r.Checked[promise] > 0 {
			rows = append(rows, row)
		}
	}
	p.Table("  ", rows)

	for _, f := range r.Findings {
		p.Linef("\n%s  seed %d; the least that breaks it, from a schedule of %d:", p.Paint(terminal.Bold, string(f.Promise)), f.Seed, f.Drawn)
		if len(f.Schedule) == 0 {
			p.Linef("  nothing: the steady load is enough")
		}
		for _, line := range f.Schedule {
			p.Linef("  %s", line)
		}
		p.Linef("  %s %s", p.Paint(terminal.Bad, "✗"), f.Check)
		printFile(p, f.File)
	}
	for _, u := range r.Unjudged {
		why, _, _ := strings.Cut(u.Why, "\n")
		p.Linef("\n%s run %d, seed %d, gave no verdict: %s", p.Paint(terminal.Warning, "?"), u.Run, u.Seed, terminal.Plain(why))
		printFile(p, u.File)
	}
	p.Linef("\n%s  %d runs; promises broken: %d", p.Verdict(r.Verdict()), r.Runs, len(r.Findings))
}

func printFile(p terminal.Printer, file string) {
	if file != "" {
		p.Linef("  written to %s", terminal.Plain(file))
	}
}
