package dmxcheck_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// notices is among the playground's files, since a page must carry it as an archive does.
const notices = "cli/internal/site/static/NOTICES.txt"

// requireCurrent compares a generated file with what it should be, or rewrites it.
func requireCurrent(t *testing.T, file, want string) {
	t.Helper()
	if os.Getenv("DMXCHECK_UPDATE") != "" {
		if err := os.WriteFile(file, []byte(want), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if got := read(t, file); got != want {
		t.Errorf("%s is out of date; run: DMXCHECK_UPDATE=1 go test .", file)
	}
}

func read(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func TestNoticesHaveTheLicenceOfEachLibrary(t *testing.T) {
	folders := map[string]string{}
	for _, system := range []string{"linux", "darwin", "windows"} {
		t.Setenv("GOOS", system)
		for _, line := range goList(t, "-deps", "-f", "{{with .Module}}{{.Path}} {{.Dir}}{{end}}", "./cmd/dmxcheck") {
			name, folder, _ := strings.Cut(line, " ")
			folders[name] = folder
		}
	}
	// Not every installation of Go has the file, which is the same as this one.
	folders["Go"] = folders["golang.org/x/sys"]

	var text strings.Builder
	text.WriteString("The licences of dmxcheck, and of the libraries that are compiled into it.\n")
	for _, name := range slices.Sorted(maps.Keys(folders)) {
		files, _ := filepath.Glob(filepath.Join(folders[name], "L[Ii][Cc][Ee][Nn][Ss][Ee]*"))
		if len(files) != 1 {
			t.Fatalf("%s has the licence files %q", name, files)
		}
		fmt.Fprintf(&text, "\n\n==== %s\n\n%s\n", name, strings.TrimSpace(read(t, files[0])))
	}
	requireCurrent(t, notices, text.String())
}
