package dmxcheck_test

import (
	"io/fs"
	"path"
	"strings"
	"testing"

	"github.com/dmxcheck/dmxcheck"
)

func TestSourceHasTheLibraryAndNoTests(t *testing.T) {
	const files = `{{.ImportPath}} {{join .GoFiles " "}} {{join .IgnoredGoFiles " "}} {{join .EmbedFiles " "}}`
	for _, line := range goList(t, "-deps", "-f", files, "./cmd/dmxcheck", "./explore/exploretest", "./lock") {
		names := strings.Fields(line)
		folder, own := strings.CutPrefix(names[0], module+"/")
		for _, name := range names[1:] {
			_, err := fs.Stat(dmxcheck.Source, path.Join(folder, name))
			if own && err != nil && !strings.HasSuffix(name, "_test.go") {
				t.Errorf("source.go needs a pattern for %s/%s", folder, name)
			}
		}
	}
	_ = fs.WalkDir(dmxcheck.Source, ".", func(name string, _ fs.DirEntry, _ error) error {
		isTest := strings.HasSuffix(name, "_test.go") || strings.Contains(name, "testdata")
		if isTest && !strings.HasPrefix(name, "examples/starter/") {
			t.Errorf("the binary carries %s", name)
		}
		return nil
	})
}
