// Package site makes the files of the playground: a page, and the running program
// compiled to WebAssembly.
package site

import (
	"bytes"
	"compress/gzip"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dmxcheck/dmxcheck/internal/atomicfile"
)

//go:embed static
var static embed.FS

const (
	page = "index.html"
	// The program is compressed here, since a host for static files may not do that.
	program = "dmxcheck.wasm.gz"
	// mark is in the page, and tells an earlier playground from somebody else's files.
	mark = `<meta name="generator" content="dmxcheck play">`
)

// A Site maps the name of each file to its content.
type Site map[string][]byte

// Build compiles a main package, and adds the page.
func Build(ctx context.Context, main Package) (Site, error) {
	wasm, glue, err := main.compile(ctx)
	if err != nil {
		return nil, err
	}
	var compressed bytes.Buffer
	compressor := gzip.NewWriter(&compressed)
	_, err = compressor.Write(wasm)
	if err := errors.Join(err, compressor.Close()); err != nil {
		return nil, err
	}
	site := Site{program: compressed.Bytes(), glueName: glue}
	entries, err := static.ReadDir("static")
	for i := 0; i < len(entries) && err == nil; i++ {
		site[entries[i].Name()], err = static.ReadFile("static/" + entries[i].Name())
	}
	return site, err
}

// CheckFolder fails if writing a site to dir would replace a file that is not of an earlier one.
func CheckFolder(dir string) error {
	earlier, err := os.ReadFile(filepath.Join(dir, page))
	if err == nil && bytes.Contains(earlier, []byte(mark)) {
		return nil
	}
	names := []string{program, glueName}
	entries, _ := static.ReadDir("static") // it is embedded
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	for _, name := range names {
		file := filepath.Join(dir, name)
		if _, err := os.Lstat(file); err == nil {
			return fmt.Errorf("%s exists and is not a playground's; choose another folder", file)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Write puts the files in a folder that has passed [CheckFolder].
func (s Site) Write(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	// With the page there first, a second try may replace whatever a failed one left.
	for _, name := range append([]string{page}, slices.Sorted(maps.Keys(s))...) {
		if err := atomicfile.Write(filepath.Join(dir, name), s[name]); err != nil {
			return err
		}
	}
	return nil
}

// Size is that of all files, in bytes.
func (s Site) Size() (size int) {
	for _, content := range s {
		size += len(content)
	}
	return size
}

func (s Site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := strings.TrimPrefix(r.URL.Path, "/")
	if name == "" {
		name = page
	}
	content, found := s[name]
	if !found {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Cache-Control", "no-store") // the next program on this port may be another
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}
