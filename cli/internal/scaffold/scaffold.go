// Package scaffold starts a module for a user's protocol. The module carries a copy
// of the library, so that it builds without the library being published.
package scaffold

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dmxcheck/dmxcheck/internal/version"
)

const (
	starter = "examples/starter/"
	// Library is where a new module keeps its copy.
	Library = "third_party/dmxcheck"
)

// Write makes the module in dir, from the project's source. It writes nothing if
// any of its files is there already.
func Write(dir string, source fs.FS) error {
	files, err := contents(source)
	if err != nil {
		return err
	}
	names := slices.Sorted(maps.Keys(files))
	var roots []string // all that is new: the library's folder, and each file outside it
	for _, name := range names {
		if strings.HasPrefix(name, Library) {
			name = Library
		}
		roots = append(roots, filepath.Join(dir, name))
	}
	roots = slices.Compact(roots)
	for _, root := range roots {
		if _, err := os.Lstat(root); err == nil {
			return fmt.Errorf("%s already exists, so nothing was written; choose another folder", root)
		}
	}
	for _, name := range names {
		if err := create(filepath.Join(dir, name), files[name]); err != nil {
			// Half a module would stand in the way of a second try. But a file that
			// has appeared meanwhile is someone else's.
			for i := 0; i < len(roots) && !errors.Is(err, fs.ErrExist); i++ {
				_ = os.RemoveAll(roots[i])
			}
			return err
		}
	}
	return nil
}

// contents maps the module's paths to their text.
func contents(source fs.FS) (map[string]string, error) {
	files := map[string]string{}
	err := fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == "testdata" || name == "cmd"):
			return fs.SkipDir
		case entry.IsDir():
			return nil
		}
		text, err := fs.ReadFile(source, name)
		if own, ok := strings.CutPrefix(name, starter); ok {
			files[own] = string(text)
		} else if !strings.HasSuffix(name, "_test.go") {
			files[Library+"/"+name] = string(text)
		}
		return err
	})
	files["go.mod"], files["go.sum"] = goMod(files[Library+"/go.mod"]), files[Library+"/go.sum"]
	return files, err
}

// goMod repeats the library's requirements, as Go demands of a main module. The
// module's name is fixed, because a folder's need not be a valid one.
func goMod(library string) string {
	heading, requirements, _ := strings.Cut(library, "\n")
	path := strings.TrimSpace(strings.TrimPrefix(heading, "module"))
	return fmt.Sprintf("module mylock\n%s\nrequire %s v%s\n\nreplace %[2]s => ./%[4]s\n", requirements, path, version.Number, Library)
}

func create(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
