// Package scaffold starts a module for a user's protocol. The module carries a copy
// of the library, so that it builds without the library being published.
package scaffold

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	starter = "examples/starter/"
	// Library is where a new module keeps its copy.
	Library = "third_party/dmxcheck"
)

// The first two are as "go mod tidy" leaves them, which a test of the command sees to.
var (
	//go:embed templates/go.mod.txt
	goMod string
	//go:embed templates/go.sum.txt
	goSum string
	//go:embed templates/gitignore.txt
	gitignore string
	//go:embed templates/blank.go.txt
	blankLock string
)

// Write makes the module in dir, from the project's source, with a protocol that is correct
// or blank. It writes nothing if any of its files is there already, but for .gitignore.
func Write(dir string, source fs.FS, blank bool) error {
	files, err := contents(source, blank)
	if err != nil {
		return err
	}
	if _, err := os.Lstat(filepath.Join(dir, ".gitignore")); err == nil {
		delete(files, ".gitignore")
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
func contents(source fs.FS, blank bool) (map[string]string, error) {
	files := map[string]string{"go.mod": goMod, "go.sum": goSum, ".gitignore": gitignore}
	err := fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name == "cmd":
			return fs.SkipDir
		case entry.IsDir():
			return nil
		}
		text, err := fs.ReadFile(source, name)
		if own, ok := strings.CutPrefix(name, starter); ok {
			files[own] = string(text)
		} else {
			files[Library+"/"+name] = string(text)
		}
		return err
	})
	if blank {
		files["lock.go"] = blankLock
	}
	return files, err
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
