package nginxconf

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/faultshop/faultshop/internal/lint/model"
)

// MaxIncludeDepth is how many includes may lead to a file.
const MaxIncludeDepth = 16

// The folders that packages and images keep nginx.conf in.
var installed = []string{"/etc/nginx/", "/usr/local/nginx/conf/", "/usr/local/etc/nginx/", "/usr/local/openresty/nginx/conf/"}

type includer struct {
	config   *model.Config
	given    []model.File
	parsed   map[string][]*directive
	included map[string]bool
	budget   int
}

// load returns the directives of each file that no other includes, with its includes in place.
func load(files []model.File, config *model.Config) ([][]*directive, error) {
	in := includer{config, files, map[string][]*directive{}, map[string]bool{}, model.MaxValues}
	roots := map[string][]*directive{}
	// A main file goes first, since it is what the paths in the others are relative to.
	for _, main := range []bool{true, false} {
		for _, file := range files {
			if in.included[identity(file.Name)] {
				continue
			}
			all, err := parse(file)
			if err == nil && main == slices.ContainsFunc(all, isHTTP) {
				roots[file.Name], err = in.expand(all, filepath.Dir(file.Name), []string{identity(file.Name)})
			}
			if err != nil {
				return nil, err
			}
		}
	}
	var kept [][]*directive
	for _, file := range files {
		if !in.included[identity(file.Name)] {
			kept = append(kept, roots[file.Name])
		}
	}
	return kept, nil
}

func isHTTP(d *directive) bool { return d.name == "http" && d.isBlock }

// identity gives a file one name, however it is reached.
func identity(name string) string {
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	name, _ = filepath.Abs(name)
	return name
}

func (in *includer) expand(all []*directive, folder string, trail []string) ([]*directive, error) {
	var out []*directive
	for _, d := range all {
		if in.budget--; in.budget < 0 {
			return nil, d.Errorf("more than the limit of %d directives, with includes expanded", model.MaxValues)
		}
		if d.name != "include" {
			block, err := in.expand(d.block, folder, trail)
			if err != nil {
				return nil, err
			}
			out = append(out, &directive{d.Place, d.name, d.args, d.isBlock, block})
			continue
		}
		for _, name := range in.find(d, folder) {
			inner, err := in.include(d, name, folder, trail)
			if err != nil {
				return nil, err
			}
			out = append(out, inner...)
		}
	}
	return out, nil
}

func (in *includer) include(d *directive, name, folder string, trail []string) ([]*directive, error) {
	id := identity(name)
	switch {
	case slices.Contains(trail, id):
		return nil, d.Errorf("%s includes itself", name)
	case len(trail) > MaxIncludeDepth:
		return nil, d.Errorf("includes go deeper than the limit of %d", MaxIncludeDepth)
	case !in.included[id]:
		file, err := model.ReadFile(name)
		if err != nil {
			return nil, d.Errorf("%v", err)
		}
		if in.parsed[id], err = parse(file); err != nil {
			return nil, err
		}
		in.included[id] = true
	}
	return in.expand(in.parsed[id], folder, append(trail, id))
}

// find returns the files that an include names. A path in nginx's own folder
// is looked for beside the main file: what is being checked is usually a copy,
// and this machine's nginx has nothing to do with it.
func (in *includer) find(d *directive, folder string) []string {
	pattern := d.arg(0)
	for _, prefix := range installed {
		if !strings.HasPrefix(identity(folder)+"/", prefix) {
			pattern = strings.TrimPrefix(pattern, prefix)
		}
	}
	base := filepath.Base(pattern)
	if !filepath.IsAbs(pattern) {
		pattern = filepath.Join(strings.ReplaceAll(folder, "[", "[[]"), pattern)
	}
	names, _ := filepath.Glob(pattern)
	names = slices.DeleteFunc(names, func(name string) bool {
		info, err := os.Stat(name)
		return err != nil || !info.Mode().IsRegular() || filepath.Base(name)[0] == '.' && base[0] != '.'
	})
	if len(names) > 0 || strings.HasSuffix(base, "mime.types") || strings.HasSuffix(base, "_params") {
		return names
	}
	if i := slices.IndexFunc(in.given, func(f model.File) bool { return filepath.Base(f.Name) == base }); i >= 0 && in.given[i].Name != d.File {
		return []string{in.given[i].Name}
	}
	in.config.Note(d.Place, "no file here matches include %s; name its files on the command line", d.arg(0))
	return nil
}
